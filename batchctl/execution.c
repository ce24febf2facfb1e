/* The commands that act on one execution: stop, abandon, status and wait. */
#include "batchctl/commands.h"
#include "batchctl/summary.h"
#include "batchctl/watch.h"

static Response *ask_about_execution(Invocation *invocation, Request__Verb verb, GError **error)
{
    Request request = request_of(verb, 0);
    request.force = invocation->options.force;
    return invocation_execution_id(invocation, &request.execution_id, error)
               ? invocation_ask(invocation, &request, error)
               : NULL;
}

static bool change_execution(Invocation *invocation, Request__Verb verb, GError **error)
{
    g_autoptr(Response) response = ask_about_execution(invocation, verb, error);
    if (response)
        summary_print_line(invocation, response->execution);
    return response != NULL;
}

bool command_stop(Invocation *invocation, GError **error)
{
    return change_execution(invocation, REQUEST__VERB__STOP, error);
}

bool command_abandon(Invocation *invocation, GError **error)
{
    return change_execution(invocation, REQUEST__VERB__ABANDON, error);
}

/* Only the latest execution can be restarted, so the advice about an earlier one points there. */
static bool find_latest(Invocation *invocation, const ExecutionInfo *execution, GError **error)
{
    if (execution->batch_status != STATUS__FAILED && execution->batch_status != STATUS__STOPPED)
        return true;
    Request request = request_of(REQUEST__VERB__INSTANCES, 0);
    request.has_instance_id = true;
    request.instance_id = execution->instance_id;
    request.limit = 1;
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    const InstanceInfo *instance = response && response->n_instances ? response->instances[0] : NULL;
    if (instance)
        invocation->latest_of_instance = instance->execution_ids[instance->n_execution_ids - 1];
    return response != NULL;
}

static Response *ask_for_status(Invocation *invocation, GError **error)
{
    g_autoptr(Response) response = ask_about_execution(invocation, REQUEST__VERB__STATUS, error);
    return response && find_latest(invocation, response->execution, error) ? g_steal_pointer(&response) : NULL;
}

bool command_status(Invocation *invocation, GError **error)
{
    g_autoptr(Response) response = ask_for_status(invocation, error);
    if (response)
        summary_print_whole(invocation, response->execution);
    return response != NULL;
}

bool command_wait(Invocation *invocation, GError **error)
{
    /* A coordinator must answer once before it is worth waiting for without end. */
    g_autoptr(Response) response = ask_for_status(invocation, error);
    return response && watch_execution(invocation, response->execution->execution_id, INTERRUPT_LEAVES, error);
}
