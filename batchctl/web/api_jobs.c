/* The routes that look at what a deployed job is made of. */
#include "batchctl/web/routes.h"

static Response *ask_for_outline(const ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__OUTLINE, 0);
    request.name = call->subject;
    return invocation_ask(call->invocation, &request, error);
}

bool api_parameters(ApiCall *call, GError **error)
{
    g_autoptr(Response) response = ask_for_outline(call, error);
    return response && call_answer_with(call, response->outline, "parameters");
}

bool api_job_outline(ApiCall *call, GError **error)
{
    g_autoptr(Response) response = ask_for_outline(call, error);
    return response && call_answer_with(call, response, "outline");
}

bool api_job_graph(ApiCall *call, GError **error)
{
    gboolean dot = false;
    if (!call_flag(call, "dot", &dot, error))
        return false;
    g_autoptr(Response) response = ask_for_outline(call, error);
    return response && call_answer_with(call, response, dot ? "graph_dot" : "graph_text");
}
