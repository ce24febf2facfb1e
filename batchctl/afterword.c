#include "batchctl/afterword.h"

#include <sys/stat.h>

#include "batchctl/job_source.h"
#include "batchctl/terminal.h"
#include "common/clock.h"

enum { LOG_LINES_SEARCHED = 200, MOST_WARNINGS = 5, EXECUTIONS_SEARCHED = 100 };

static void repeat_logged_warnings(Invocation *invocation, uint64_t id)
{
    Request request = request_of(REQUEST__VERB__LOGS, id);
    request.limit = LOG_LINES_SEARCHED;
    g_autoptr(GError) ignored = NULL;
    g_autoptr(Response) response = invocation_ask(invocation, &request, &ignored);
    /* Each partition gives the same warnings. */
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; response && i < response->n_log && g_hash_table_size(shown) < MOST_WARNINGS; i++) {
        char *text = response->log[i]->text;
        if (g_str_has_prefix(text, "warning: ") && g_hash_table_add(shown, text)) {
            g_autofree char *escaped = terminal_escape(text);
            terminal_print(stderr, YELLOW, "%s\n", escaped);
        }
    }
}

void afterword_print_warnings(Invocation *invocation, const ExecutionInfo *execution)
{
    if (invocation->options.json)
        return;
    repeat_logged_warnings(invocation, execution->execution_id);
    for (size_t i = 0; i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        if (step->batch_status == STATUS__COMPLETED && step->metrics->filter_count && !step->metrics->write_count)
            terminal_print(stdout, YELLOW, "Step \"%s\" wrote nothing: its processor returned no item.\n",
                           step->step_name);
    }
}

/* The newest of them that had this value, or NULL. */
static const ExecutionInfo *find_use(const Response *completed, const Parameter *parameter)
{
    for (size_t i = 0; i < completed->n_executions; i++) {
        const ExecutionInfo *execution = completed->executions[i];
        if (g_strcmp0(pair_find(execution->parameters, execution->n_parameters, parameter->name), parameter->value) ==
            0)
            return execution;
    }
    return NULL;
}

/* By the time of the last change of status, since a copy may keep the time of its original. */
static bool has_changed_since(const char *path, Millis time)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1000000 > time;
}

void afterword_explain_refusal(Invocation *invocation, const Launch *launch, GError *refusal)
{
    g_autoptr(GError) ignored = NULL;
    g_autofree char *job_name = job_source_name(launch, &ignored);
    Request request = request_of(REQUEST__VERB__EXECUTIONS, 0);
    request.name = job_name;
    request.has_status = true;
    request.status = STATUS__COMPLETED;
    request.limit = EXECUTIONS_SEARCHED;
    g_autoptr(Response) completed = job_name ? invocation_ask(invocation, &request, &ignored) : NULL;
    for (size_t i = 0; completed && i < launch->inputs->n_parameters; i++) {
        const Parameter *parameter = launch->inputs->parameters[i];
        const ExecutionInfo *use = parameter->identity ? find_use(completed, parameter) : NULL;
        if (!use || !has_changed_since(parameter->value, use->end_time))
            continue;
        g_autofree char *message = refusal->message;
        refusal->message = g_strdup_printf(
            "%s\nhint: \"%s\" has been changed or replaced since then. If each delivery has that name, tell them apart "
            "by a parameter such as the day.",
            message, parameter->value);
    }
}
