/* The commands that keep a cluster in shape: drain and purge. */
#include "batchctl/upkeep.h"

#include "batchctl/commands.h"
#include "batchctl/terminal.h"
#include "common/view.h"

bool command_drain(Invocation *invocation, GError **error)
{
    Request request = request_of(REQUEST__VERB__DRAIN, 0);
    request.name = invocation->arguments[0];
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    if (!response)
        return false;
    const WorkerInfo *worker = response->workers[0];
    if (invocation->options.json)
        terminal_answer(view_of_message(invocation->arena, worker));
    else
        terminal_print(stdout, PLAIN,
                       "Worker %s takes no more work, and leaves when it has finished what it has (%u).\n",
                       worker->name, worker->busy);
    return true;
}

bool purge_history(Invocation *invocation, Millis age, BatchValue *counts, GError **error)
{
    uint64_t instances = 0, executions = 0, offset = 0;
    do {
        Request request = request_of(REQUEST__VERB__PURGE, 0);
        request.older_than = (uint64_t)age;
        request.offset = offset;
        g_autoptr(Response) response = invocation_ask(invocation, &request, error);
        if (!response)
            return false;
        instances += response->purged_instances;
        executions += response->purged_executions;
        offset = response->next_offset;
    } while (offset);

    *counts = value_map(invocation->arena, 2);
    value_map_add(counts, "instances", batch_int((int64_t)instances));
    value_map_add(counts, "executions", batch_int((int64_t)executions));
    return true;
}

bool command_purge(Invocation *invocation, GError **error)
{
    Millis age = 0;
    BatchValue counts;
    if (!invocation->options.older_than)
        return fail(error, ERROR_USAGE, "purge needs an age\nhint: For example: batchctl purge --older-than 30d");
    if (!duration_parse(invocation->options.older_than, &age, error) || !purge_history(invocation, age, &counts, error))
        return false;
    if (invocation->options.json)
        terminal_answer(counts);
    else
        terminal_print(stdout, PLAIN, "Instances purged: %" G_GINT64_FORMAT ". Executions: %" G_GINT64_FORMAT ".\n",
                       batch_lookup(&counts, "instances")->as.integer, batch_lookup(&counts, "executions")->as.integer);
    return true;
}
