#include "batchctl/watch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "batchctl/progress.h"
#include "batchctl/summary.h"
#include "batchctl/terminal.h"

enum { LIVE_PATIENCE = 100, QUIET_PATIENCE = 3000 };
enum { INTERRUPTS_TO_FORCE = 2 };

typedef struct {
    Invocation *invocation;
    uint64_t id;
    unsigned interrupts, interrupts_obeyed;
    bool live;
    uint64_t explained_step; /* the last whose wait a piped run has mentioned */
    Progress progress;
} Watch;

static bool send_stop(Watch *watch, GError **error)
{
    Request request = request_of(REQUEST__VERB__STOP, watch->id);
    request.force = watch->interrupts == INTERRUPTS_TO_FORCE;
    terminal_note(request.force ? "forcing execution %" PRIu64 " to stop; once more leaves without waiting"
                                : "stopping execution %" PRIu64 "; another Ctrl-C forces it",
                  watch->id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Response) response = invocation_ask(watch->invocation, &request, &cause);
    watch->interrupts_obeyed = watch->interrupts;
    /* It is refused if the execution has just ended by itself. */
    if (response || error_is(cause, ERROR_REFUSED))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static void explain_waiting(Watch *watch, const ExecutionInfo *execution)
{
    for (size_t i = 0; i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        if (step->waiting_for && step->step_execution_id > watch->explained_step) {
            terminal_note("step \"%s\" is waiting for %s", step->step_name, step->waiting_for);
            watch->explained_step = step->step_execution_id;
        }
    }
}

/* Waits a while. Sets `ended` if the execution has. */
static bool look(Watch *watch, Response **ended, GError **error)
{
    Request request = request_of(REQUEST__VERB__STATUS, watch->id);
    request.brief = true;
    request.patience = watch->live ? LIVE_PATIENCE : QUIET_PATIENCE;
    g_autoptr(Response) response = invocation_ask(watch->invocation, &request, error);
    if (!response)
        return false;
    if (!status_is_running(response->execution->batch_status)) {
        *ended = g_steal_pointer(&response);
    } else if (watch->live) {
        g_autofree char *line = progress_line(&watch->progress, response->execution, clock_monotonic());
        terminal_show_live(line);
    } else {
        explain_waiting(watch, response->execution);
    }
    return true;
}

static int exit_code_of(Status status)
{
    if (status == STATUS__COMPLETED)
        return EXIT_SUCCESS;
    return status == STATUS__STOPPED ? EXIT_JOB_STOPPED : EXIT_JOB_FAILED;
}

bool watch_execution(Invocation *invocation, uint64_t id, InterruptRule rule, GError **error)
{
    client_catch_interrupts(invocation->client);
    client_persist(invocation->client);
    Watch watch = {
        .invocation = invocation, .id = id, .interrupts = rule == INTERRUPT_PENDING, .live = terminal_is_live()};
    g_autoptr(Response) ended = NULL;
    while (!ended) {
        g_autoptr(GError) cause = NULL;
        if (watch.interrupts > watch.interrupts_obeyed ? send_stop(&watch, &cause) : look(&watch, &ended, &cause))
            continue;
        if (!error_is(cause, ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (rule == INTERRUPT_LEAVES || ++watch.interrupts > INTERRUPTS_TO_FORCE)
            return fail(error, ERROR_INTERRUPTED,
                        "no longer waiting for execution %" PRIu64
                        "\nhint: See how it is doing with: %s status %" PRIu64,
                        id, invocation->prefix, id);
    }
    summary_print_end(invocation, ended->execution);
    invocation->exit_code = exit_code_of(ended->execution->batch_status);
    return true;
}
