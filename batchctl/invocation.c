#include "batchctl/invocation.h"

#include <inttypes.h>

enum { MOST_SLOTS = 4096 };

void invocation_clear(Invocation *invocation)
{
    g_clear_pointer(&invocation->client, client_free);
    g_clear_pointer(&invocation->local, local_free);
    Options *options = &invocation->options;
    char *texts[] = {options->coordinator, options->key,    options->state,  options->slots,    options->next,
                     options->limit,       options->offset, options->status, invocation->prefix};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    char **lists[] = {options->typed.parameter_files, options->typed.settings,
                      options->typed.search_path,     options->skip_steps,
                      options->rerun_steps,           invocation->arguments};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
}

static Client *connect_locally(Invocation *invocation, GError **error)
{
    uint64_t slots = 0;
    if (!option_number("--slots", invocation->options.slots, 1, MOST_SLOTS, &slots, error))
        return NULL;
    if (!invocation->local)
        invocation->local = local_open(invocation->options.state, (unsigned)slots, true, error);
    return invocation->local ? client_for_local(invocation->local, error) : NULL;
}

bool invocation_connect(Invocation *invocation, GError **error)
{
    const Options *options = &invocation->options;
    if (!invocation->client)
        invocation->client = options->coordinator ? client_for_cluster(options->coordinator, options->key, error)
                                                  : connect_locally(invocation, error);
    return invocation->client != NULL;
}

Response *invocation_ask(Invocation *invocation, Request *request, GError **error)
{
    return invocation_connect(invocation, error) ? client_ask(invocation->client, request, error) : NULL;
}

bool invocation_execution_id(const Invocation *invocation, uint64_t *id, GError **error)
{
    return g_ascii_string_to_unsigned(invocation->arguments[0], 10, 0, INT64_MAX, id, NULL) ||
           fail(error, ERROR_USAGE, "\"%s\" is not an execution id\nhint: List them with: %s executions",
                invocation->arguments[0], invocation->prefix);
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
