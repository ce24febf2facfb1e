#include "batchctl/invocation.h"

#include <inttypes.h>

#include "batchctl/terminal.h"

enum { MOST_SLOTS = 4096 };

void invocation_clear(Invocation *invocation)
{
    g_clear_pointer(&invocation->client, client_free);
    g_clear_pointer(&invocation->local, local_free);
    options_clear(&invocation->options);
    g_free(invocation->prefix);
    g_strfreev(invocation->arguments);
}

/* Slots are fixed at the start, so an idle local mode is started afresh. */
static bool apply_slots(Invocation *invocation, unsigned slots, GError **error)
{
    Local *local = invocation->local;
    if (local_running_slots(local) == slots)
        return true;
    Request request = request_of(REQUEST__VERB__SHUT_DOWN, 0);
    request.has_only_if_idle = request.only_if_idle = true;
    g_autoptr(Response) response = client_ask(invocation->client, &request, error);
    if (response ? !local_await_end(local, error) || !local_ensure_running(local, error)
                 : !error_is(*error, ERROR_REFUSED))
        return false;
    g_clear_error(error);
    if (local_running_slots(local) != slots)
        terminal_note("--slots %u has no effect, since local mode is busy, and has %u", slots,
                      local_running_slots(local));
    return true;
}

static bool connect_locally(Invocation *invocation, GError **error)
{
    uint64_t slots = 0;
    return option_number("--slots", invocation->options.slots, 1, MOST_SLOTS, &slots, error) &&
           (invocation->local = local_open(invocation->options.state, (unsigned)slots, true, error)) &&
           (invocation->client = client_for_local(invocation->local, error)) &&
           (!slots || apply_slots(invocation, (unsigned)slots, error));
}

bool invocation_connect(Invocation *invocation, GError **error)
{
    const Options *options = &invocation->options;
    if (invocation->client)
        return true;
    if (!options->coordinator)
        return connect_locally(invocation, error);
    invocation->client = client_for_cluster(options->coordinator, options->key, error);
    return invocation->client != NULL;
}

bool invocation_connect_if_running(Invocation *invocation, GError **error)
{
    if (invocation->client || invocation->options.coordinator)
        return invocation_connect(invocation, error);
    return (invocation->local = local_open(invocation->options.state, 0, false, error)) &&
           (invocation->client = client_for_local(invocation->local, error));
}

/* The coordinator does not know how it was reached, and its bare advice could lead to another history's execution. */
static void complete_advice(const Invocation *invocation, GError *refusal)
{
    GString *message = g_string_new(refusal->message);
    g_autofree char *beginning = g_strdup_printf(": %s ", invocation->prefix);
    g_string_replace(message, ": batchctl ", beginning, 0);
    g_free(refusal->message);
    refusal->message = g_string_free(message, false);
}

Response *invocation_ask(Invocation *invocation, Request *request, GError **error)
{
    Response *response = invocation_connect(invocation, error) ? client_ask(invocation->client, request, error) : NULL;
    if (error_is(*error, ERROR_REFUSED))
        complete_advice(invocation, *error);
    return response;
}

bool invocation_execution_id(const Invocation *invocation, uint64_t *id, GError **error)
{
    if (!g_ascii_string_to_unsigned(invocation->arguments[0], 10, 0, INT64_MAX, id, NULL))
        return fail(error, ERROR_USAGE, "\"%s\" is not an execution id\nhint: List them with: %s executions",
                    invocation->arguments[0], invocation->prefix);
    /* In a request, 0 stands for none. */
    return *id || fail(error, ERROR_REFUSED, "there is no execution 0");
}

bool option_number(const char *name, const char *text, uint64_t least, uint64_t most, uint64_t *number, GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
           fail(error, ERROR_USAGE, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name, least,
                most, text);
}

Request request_of(Request__Verb verb, uint64_t execution_id)
{
    Request request = REQUEST__INIT;
    request.verb = verb;
    request.execution_id = execution_id;
    return request;
}
