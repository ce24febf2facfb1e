#include "batchctl/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "batchctl/afterword.h"
#include "batchctl/progress.h"
#include "batchctl/summary.h"
#include "batchctl/terminal.h"

enum { LIVE_PATIENCE = 100, QUIET_PATIENCE = 3000 };
enum { FIRST_PLAIN_INTERVAL = 30 * 1000, LONGEST_PLAIN_INTERVAL = 5 * 60 * 1000 };
enum { INTERRUPTS_TO_FORCE = 2 };

typedef struct {
    Invocation *invocation;
    uint64_t id;
    unsigned interrupts, interrupts_obeyed;
    bool live;
    Progress *progress;
    char *explained; /* the last wait that a piped run has mentioned */
    Millis next_plain_lines, plain_interval;
} Watch;

static void watch_clear(Watch *watch)
{
    progress_free(watch->progress);
    g_free(watch->explained);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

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

static void show_live(Watch *watch, const ExecutionInfo *execution)
{
    g_autofree char *frame = progress_frame(watch->progress, execution, clock_monotonic(), terminal_size(stderr));
    terminal_show_live(frame);
}

/* The lines come ever more rarely, so that a night's log stays short. */
static void show_plain(Watch *watch, const ExecutionInfo *execution)
{
    g_autofree char *wait = summary_wait(execution);
    if (wait && g_strcmp0(wait, watch->explained) != 0) {
        terminal_note("%c%.*s", g_ascii_tolower(*wait), (int)strlen(wait) - 2, wait + 1);
        set_string(&watch->explained, wait);
    }
    Millis now = clock_monotonic();
    g_autofree char *lines = progress_lines(watch->progress, execution, now);
    if (now < watch->next_plain_lines || watch->invocation->options.json)
        return;
    terminal_put(stdout, lines);
    (void)fflush(stdout);
    watch->next_plain_lines = now + watch->plain_interval;
    watch->plain_interval = MIN(2 * watch->plain_interval, LONGEST_PLAIN_INTERVAL);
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
    if (!status_is_running(response->execution->batch_status))
        *ended = g_steal_pointer(&response);
    else
        (watch->live ? show_live : show_plain)(watch, response->execution);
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
    g_auto(Watch) watch = {.invocation = invocation,
                           .id = id,
                           .interrupts = rule == INTERRUPT_PENDING,
                           .live = terminal_is_live(),
                           .progress = progress_new(),
                           .next_plain_lines = clock_monotonic() + FIRST_PLAIN_INTERVAL,
                           .plain_interval = FIRST_PLAIN_INTERVAL};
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
    afterword_print_warnings(invocation, ended->execution);
    summary_print_end(invocation, ended->execution);
    invocation->exit_code = exit_code_of(ended->execution->batch_status);
    return true;
}
