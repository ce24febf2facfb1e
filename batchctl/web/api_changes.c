/* The routes that change something. */
#include <inttypes.h>

#include "batchctl/job_source.h"
#include "batchctl/launch.h"
#include "batchctl/upkeep.h"
#include "batchctl/web/routes.h"

enum { HTTP_CREATED = 201 };

static bool launch(ApiCall *call, const Launch *source, GError **error)
{
    Options *options = &call->invocation->options;
    char **parameters = (char *[]){NULL};
    if (!call_assignments(call, "parameters", &parameters, error) ||
        !call_assignments(call, "settings", &options->typed.settings, error) ||
        !call_flag(call, "new", &options->fresh, error) || !call_text(call, "next", &options->next, error) ||
        !call_texts(call, "skipSteps", &options->skip_steps, error) ||
        !call_texts(call, "rerunSteps", &options->rerun_steps, error))
        return false;
    g_autoptr(Response) response = launch_send(call->invocation, source, parameters, error);
    if (!response)
        return false;
    call->exchange->status = HTTP_CREATED;
    exchange_add_header(call->exchange, "Location", "/api/executions/%" PRIu64, response->execution->execution_id);
    return call_answer_with(call, response, "execution");
}

/* Never a file: the token must not be a way to run whatever lies on this host. */
bool api_launch(ApiCall *call, GError **error)
{
    g_autoptr(Launch) source = job_source_deployed(call->invocation, call->subject, error);
    return source && launch(call, source, error);
}

bool api_restart(ApiCall *call, GError **error)
{
    uint64_t id = 0;
    if (!call_id(call, &id, error))
        return false;
    g_autoptr(Launch) source = job_source_recall(call->invocation, id, error);
    if (!source)
        return false;
    source->restart_of = id;
    return launch(call, source, error);
}

static bool change_execution(ApiCall *call, Request__Verb verb, GError **error)
{
    Request request = request_of(verb, 0);
    return call_id(call, &request.execution_id, error) && call_flag(call, "force", &request.force, error) &&
           call_relay(call, &request, "execution", error);
}

bool api_stop(ApiCall *call, GError **error)
{
    return change_execution(call, REQUEST__VERB__STOP, error);
}

bool api_abandon(ApiCall *call, GError **error)
{
    return change_execution(call, REQUEST__VERB__ABANDON, error);
}

bool api_drain(ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__DRAIN, 0);
    request.name = call->subject;
    g_autoptr(Response) response = invocation_ask(call->invocation, &request, error);
    return response && call_answer_with_one(call, response->workers[0]);
}

bool api_purge(ApiCall *call, GError **error)
{
    char *typed = NULL;
    if (!call_text(call, "olderThan", &typed, error))
        return false;
    if (!typed)
        return fail(error, ERROR_USAGE, "a purge needs an age\nhint: For example: {\"olderThan\": \"30d\"}");
    Millis age = 0;
    BatchValue counts;
    return duration_parse(typed, &age, error) && purge_history(call->invocation, age, &counts, error) &&
           exchange_answer_json(call->exchange, counts);
}
