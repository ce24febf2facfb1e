/* call.h: one call of the REST API: what it was given, and the means to answer it. */
#pragma once
#include "batchctl/invocation.h"
#include "batchctl/web/http.h"
#include "common/keys.h"

typedef struct {
    Exchange *exchange;
    Invocation *invocation;
    KeyRole role;
    char *subject;      /* what the path has for {name} or {id}, decoded; or NULL */
    BatchValue options; /* a map of the query's and the body's members */
} ApiCall;

/* Fills in the options, and refuses any that is not among the `known`, which are separated by spaces. */
bool call_read_options(ApiCall *call, const char *known, GError **error);

/* These fail with batch.config. They leave the result as it is if the option is absent or null, and else it is in the
 * exchange's arena. Lists end with NULL. */
bool call_text(const ApiCall *call, const char *name, char **text, GError **error);
bool call_flag(const ApiCall *call, const char *name, gboolean *flag, GError **error);
bool call_count(const ApiCall *call, const char *name, uint64_t most, uint64_t *count, GError **error);
bool call_texts(const ApiCall *call, const char *name, char ***texts, GError **error);
bool call_assignments(const ApiCall *call, const char *name, char ***assignments, GError **error);

/* Reads the subject as an execution's id. */
bool call_execution_id(const ApiCall *call, uint64_t *id, GError **error);

/* Answers with that field of the coordinator's response, as --json shows it. Always returns true. */
bool call_answer_with(ApiCall *call, const Response *response, const char *field);

/* Asks first. */
bool call_relay(ApiCall *call, Request *request, const char *field, GError **error);
