/* The routes that look at one execution. */
#include <inttypes.h>
#include <stdatomic.h>

#include "batchctl/web/client_pool.h"
#include "batchctl/web/routes.h"
#include "common/clock.h"
#include "common/view.h"

enum { LONGEST_LOG_PAGE = 10000, LOOK_INTERVAL = 500, HTTP_ACCEPTED = 202 };

/* Each holds a connection to the coordinator, and some must be left for all else. */
enum { MOST_WAITS = CLIENT_POOL_SIZE - 16 };
static atomic_int waits;

static bool relay(ApiCall *call, Request__Verb verb, const char *field, GError **error)
{
    Request request = request_of(verb, 0);
    return call_id(call, &request.execution_id, error) && call_flag(call, "brief", &request.brief, error) &&
           call_relay(call, &request, field, error);
}

bool api_status(ApiCall *call, GError **error)
{
    return relay(call, REQUEST__VERB__STATUS, "execution", error);
}

bool api_activity(ApiCall *call, GError **error)
{
    return relay(call, REQUEST__VERB__ACTIVITY, "activity", error);
}

bool api_execution_outline(ApiCall *call, GError **error)
{
    return relay(call, REQUEST__VERB__OUTLINE, "outline", error);
}

bool api_logs(ApiCall *call, GError **error)
{
    Request request = request_of(REQUEST__VERB__LOGS, 0);
    uint64_t limit = LONGEST_LOG_PAGE;
    if (!call_id(call, &request.execution_id, error) || !call_count(call, "limit", LONGEST_LOG_PAGE, &limit, error) ||
        !call_count(call, "offset", INT32_MAX, &request.offset, error))
        return false;
    request.limit = (uint32_t)MAX(limit, 1); /* to the coordinator, 0 means all */
    g_autoptr(Response) response = invocation_ask(call->invocation, &request, error);
    if (!response)
        return false;
    BatchValue lines = view_of_member(&call->exchange->arena, response, "log");
    lines.length = MIN(lines.length, limit);
    exchange_add_header(call->exchange, "X-Total-Count", "%" PRIu64, response->log_length);
    return exchange_answer_json(call->exchange, lines);
}

/* In short stretches, to notice a client that has left. A coordinator that is away is waited for too. */
static bool await_end(ApiCall *call, uint64_t id, Millis timeout, GError **error)
{
    for (Millis start = clock_monotonic();; g_clear_error(error)) {
        Millis left = MAX(timeout - (clock_monotonic() - start), 0);
        bool is_last = !left || exchange_is_abandoned(call->exchange);
        Request request = request_of(REQUEST__VERB__STATUS, id);
        request.brief = !is_last;
        request.patience = is_last ? 0 : (uint32_t)MIN(left, LOOK_INTERVAL);
        g_autoptr(Response) response = invocation_ask(call->invocation, &request, error);
        if (!response && (is_last || !error_is(*error, ERROR_UNREACHABLE)))
            return false;
        if (!response) {
            g_usleep(LOOK_INTERVAL * G_TIME_SPAN_MILLISECOND);
            continue;
        }
        bool running = status_is_running(response->execution->batch_status);
        if (running && !is_last)
            continue;
        if (running)
            call->exchange->status = HTTP_ACCEPTED;
        return call_answer_with(call, response, "execution");
    }
}

bool api_wait(ApiCall *call, GError **error)
{
    uint64_t id = 0;
    char *typed = NULL;
    Millis timeout = INT64_MAX;
    if (!call_id(call, &id, error) || !call_text(call, "timeout", &typed, error) ||
        (typed && !duration_parse(typed, &timeout, error)))
        return false;
    bool answered =
        ++waits <= MOST_WAITS
            ? await_end(call, id, timeout, error)
            : fail(error, ERROR_UNREACHABLE,
                   "%d requests are waiting already\nhint: Ask for the execution's status now and then.", MOST_WAITS);
    waits--;
    return answered;
}
