/* The routes that look at one job. */
#include "batchctl/web/routes.h"
#include "common/refusals.h"

static Response *ask_about_job(const ApiCall *call, Request__Verb verb, GError **error)
{
    Request request = request_of(verb, 0);
    request.name = call->subject;
    return invocation_ask(call->invocation, &request, error);
}

bool api_job(ApiCall *call, GError **error)
{
    g_autoptr(Response) response = ask_about_job(call, REQUEST__VERB__JOBS, error);
    if (response && !response->n_jobs)
        return fail(error, ERROR_UNKNOWN, "no job \"%s\" has been launched or deployed", call->subject);
    return response && call_answer_with_one(call, response->jobs[0]);
}

bool api_parameters(ApiCall *call, GError **error)
{
    g_autoptr(Response) response = ask_about_job(call, REQUEST__VERB__OUTLINE, error);
    return response && call_answer_with(call, response->outline, "parameters");
}

bool api_job_outline(ApiCall *call, GError **error)
{
    g_autoptr(Response) response = ask_about_job(call, REQUEST__VERB__OUTLINE, error);
    return response && call_answer_with(call, response, "outline");
}

bool api_job_graph(ApiCall *call, GError **error)
{
    gboolean dot = false;
    if (!call_flag(call, "dot", &dot, error))
        return false;
    g_autoptr(Response) response = ask_about_job(call, REQUEST__VERB__OUTLINE, error);
    return response && call_answer_with(call, response, dot ? "graph_dot" : "graph_text");
}
