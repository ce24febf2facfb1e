#include "coordinator/capacity.h"

#include "coordinator/execution.h"
#include "coordinator/requests.h"

static bool refuse_for_now(Core *core, const Query *query, const char *what)
{
    return request_refuse(core, query, RESPONSE__OUTCOME__UNAVAILABLE, "it has reached its limit of %s", what);
}

bool capacity_admits(Core *core, const Query *query)
{
    const Request *request = query->request;
    bool carries_job = request->verb == REQUEST__VERB__LAUNCH || request->verb == REQUEST__VERB__DEPLOY;
    if (!carries_job && query->size > MAX_PLAIN_REQUEST_SIZE)
        return request_refuse(core, query, RESPONSE__OUTCOME__INVALID, "the request exceeds the limit of %zu KiB",
                              MAX_PLAIN_REQUEST_SIZE / 1024);
    const Execution *awaited = request->patience ? execution_find(core, request->execution_id) : NULL;
    return !awaited || awaited->waiters->len < MAX_WAITERS ||
           refuse_for_now(core, query, "commands that wait for one execution");
}

bool capacity_admits_read(Core *core, const Query *query)
{
    return core->effects.queries->len < MAX_WAITING_READS ||
           refuse_for_now(core, query, "requests that wait for Redis");
}

bool capacity_admits_change(Core *core, const Query *query)
{
    size_t size = query->size;
    for (const GList *link = core->changing.head; link; link = link->next)
        size += ((const Query *)link->data)->size;
    return (core->changing.length < MAX_WAITING_CHANGES && size <= MAX_WAITING_CHANGES_SIZE) ||
           refuse_for_now(core, query, "launches and other changes that wait their turn");
}
