/* The routes that list. */
#include <stdlib.h>

#include "batchctl/artifacts.h"
#include "batchctl/listings.h"
#include "batchctl/web/routes.h"
#include "common/limits.h"
#include "common/refusals.h"
#include "common/value.h"
#include "common/view.h"

enum { USUAL_PAGE = 100, LONGEST_PAGE = 100000 };

/* A job is named in the path, or else in the query. */
static bool read_job(const ApiCall *call, Request *request, GError **error)
{
    request->name = call->subject;
    return call_text(call, "job", &request->name, error);
}

static bool list(ApiCall *call, Request__Verb verb, const char *field, GError **error)
{
    Request request = request_of(verb, 0);
    uint64_t limit = USUAL_PAGE;
    char *status = NULL;
    if (!read_job(call, &request, error) || !call_count(call, "limit", LONGEST_PAGE, &limit, error) ||
        !call_count(call, "offset", INT32_MAX, &request.offset, error) || !call_text(call, "status", &status, error) ||
        !listing_read_status(status, &request, error))
        return false;
    request.limit = (uint32_t)MAX(limit, 1); /* to the coordinator, 0 means all */
    g_autoptr(Response) response = listing_ask(call->invocation, &request, error);
    if (!response)
        return false;
    BatchValue rows = view_of_member(&call->exchange->arena, response, field);
    rows.length = MIN(rows.length, limit);
    return exchange_answer_json(call->exchange, rows);
}

bool api_jobs(ApiCall *call, GError **error)
{
    return list(call, REQUEST__VERB__JOBS, "jobs", error);
}

bool api_job(ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__JOBS, 0);
    request.name = call->subject;
    g_autoptr(Response) response = listing_ask(call->invocation, &request, error);
    if (response && !response->n_jobs)
        return fail(error, ERROR_UNKNOWN, "no job \"%s\" has been launched or deployed", call->subject);
    return response && call_answer_with_one(call, response->jobs[0]);
}

bool api_instances(ApiCall *call, GError **error)
{
    return list(call, REQUEST__VERB__INSTANCES, "instances", error);
}

bool api_instance(ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__INSTANCES, 0);
    request.has_instance_id = true;
    if (!call_id(call, &request.instance_id, error))
        return false;
    g_autoptr(Response) response = invocation_ask(call->invocation, &request, error);
    if (response && !response->n_instances)
        return fail(error, ERROR_UNKNOWN, "there is no instance %s", call->subject);
    return response && call_answer_with_one(call, response->instances[0]);
}

bool api_executions(ApiCall *call, GError **error)
{
    return list(call, REQUEST__VERB__EXECUTIONS, "executions", error);
}

bool api_workers(ApiCall *call, GError **error)
{
    return (call->invocation->options.coordinator || listing_await_local_worker(call->invocation, error)) &&
           list(call, REQUEST__VERB__WORKERS, "workers", error);
}

bool api_overview(ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__OVERVIEW, 0);
    g_autoptr(Response) response =
        read_job(call, &request, error) ? listing_ask(call->invocation, &request, error) : NULL;
    return response && call_answer_with(call, response, "overview");
}

bool api_artifacts(ApiCall *call, GError **error)
{
    BatchValue view;
    g_autoptr(GError) cause = NULL;
    return artifacts_view(&call->exchange->arena, call->subject, &view, &cause)
               ? exchange_answer_json(call->exchange, view)
               : fail(error, ERROR_UNKNOWN, "%s", cause->message);
}

bool api_session(ApiCall *call, GError **error)
{
    g_autofree char *directory = realpath(".", NULL);
    BatchValue session = value_map(&call->exchange->arena, 4);
    value_map_add(&session, "directory", value_of_string(directory));
    value_map_add(&session, "version", value_of_string(BATCHYARD_VERSION));
    value_map_add(&session, "local", batch_bool(!call->invocation->options.coordinator));
    value_map_add(&session, "readOnly", batch_bool(call->role == KEY_VIEWER));
    return exchange_answer_json(call->exchange, session);
}
