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

/* Reads the subject as an id. */
bool call_id(const ApiCall *call, uint64_t *id, GError **error);

/* These answer with a field of a message, or a whole one, as --json shows it. They always return true. */
bool call_answer_with(ApiCall *call, const void *message, const char *field);
bool call_answer_with_one(ApiCall *call, const void *message);

/* Asks the coordinator, and answers with that field of its response. */
bool call_relay(ApiCall *call, Request *request, const char *field, GError **error);
