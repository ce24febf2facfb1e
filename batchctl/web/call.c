#include "batchctl/web/call.h"

#include <string.h>

#include "common/json.h"
#include "common/limits.h"
#include "common/refusals.h"
#include "common/value.h"
#include "common/value_text.h"
#include "common/view.h"

/* Any scalar will do, since whoever writes {"year": 2030} means the same as year=2030. */
static char *text_of(const ApiCall *call, const BatchValue *value, const char *name, GError **error)
{
    if (value_is_container(value) || value->type == BATCH_NULL) {
        fail(error, ERROR_USAGE, "\"%.100s\" must be a string, a number or a boolean", name);
        return NULL;
    }
    g_autoptr(GString) spelled = g_string_new(NULL);
    value_append_text(spelled, value);
    if (strlen(spelled->str) == spelled->len)
        return arena_copy(&call->exchange->arena, spelled->str, spelled->len);
    fail(error, ERROR_USAGE, "\"%.100s\" holds a NUL character", name);
    return NULL;
}

static bool read_body(Exchange *exchange, BatchValue *body, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (strspn(exchange->body->str, " \t\r\n") == exchange->body->len)
        return true;
    if (!json_parse((BatchBytes){exchange->body->str, exchange->body->len}, &exchange->arena, body, &cause))
        return fail(error, ERROR_USAGE, "the request's body: %s", cause->message);
    return body->type == BATCH_MAP || body->type == BATCH_NULL ||
           fail(error, ERROR_USAGE, "the request's body must be a JSON object");
}

static bool add_option(ApiCall *call, const char *known, const char *name, BatchValue value, GError **error)
{
    g_auto(GStrv) names = g_strsplit(known, " ", -1);
    g_autofree char *listed = g_strjoinv(", ", names);
    if (!g_strv_contains((const char *const *)names, name))
        return fail(error, ERROR_USAGE, "\"%.100s\" is not an option of this request\nhint: It takes %s.", name,
                    *listed ? listed : "none");
    if (batch_lookup(&call->options, name))
        return fail(error, ERROR_USAGE, "\"%s\" is given twice", name);
    value_map_add(&call->options, name, value);
    return true;
}

bool call_read_options(ApiCall *call, const char *known, GError **error)
{
    Arena *arena = &call->exchange->arena;
    BatchValue body = {0};
    g_auto(GStrv) query = exchange_query(call->exchange, error);
    if (!query || !read_body(call->exchange, &body, error))
        return false;
    call->options = value_map(arena, (g_strv_length(query) + body.length) / 2);
    for (char **pair = query; *pair; pair += 2)
        if (!add_option(call, known, arena_copy(arena, pair[0], strlen(pair[0])),
                        value_of_string(arena_copy(arena, pair[1], strlen(pair[1]))), error))
            return false;
    for (size_t i = 0; i < body.length; i += 2) {
        char *name = text_of(call, &body.as.many.values[i], "the name of an option", error);
        if (!name || !add_option(call, known, name, body.as.many.values[i + 1], error))
            return false;
    }
    return true;
}

static const BatchValue *find_option(const ApiCall *call, const char *name)
{
    const BatchValue *value = batch_lookup(&call->options, name);
    return value && value->type != BATCH_NULL ? value : NULL;
}

bool call_text(const ApiCall *call, const char *name, char **text, GError **error)
{
    const BatchValue *value = find_option(call, name);
    return !value || (*text = text_of(call, value, name, error));
}

bool call_flag(const ApiCall *call, const char *name, gboolean *flag, GError **error)
{
    char *text = NULL;
    if (!call_text(call, name, &text, error))
        return false;
    if (text)
        *flag = g_str_equal(text, "true");
    return !text || *flag || g_str_equal(text, "false") ||
           fail(error, ERROR_USAGE, "\"%s\" must be true or false", name);
}

bool call_count(const ApiCall *call, const char *name, uint64_t most, uint64_t *count, GError **error)
{
    char *text = NULL;
    return call_text(call, name, &text, error) && option_number(name, text, 0, most, count, error);
}

static char **new_list(const ApiCall *call, size_t count)
{
    return memset(ARENA_NEW(&call->exchange->arena, char *, count + 1), 0, (count + 1) * sizeof(char *));
}

bool call_texts(const ApiCall *call, const char *name, char ***texts, GError **error)
{
    const BatchValue *list = find_option(call, name);
    if (!list)
        return true;
    if (list->type != BATCH_LIST)
        return fail(error, ERROR_USAGE, "\"%s\" must be an array of strings", name);
    *texts = new_list(call, list->length);
    for (size_t i = 0; i < list->length; i++)
        if (!((*texts)[i] = text_of(call, &list->as.many.values[i], name, error)))
            return false;
    return true;
}

/* On a command line, the first "=" ends a name, and a setting that starts with "@" names a file to be read. */
static bool assignment_of(const ApiCall *call, const BatchValue *pair, char **assignment, GError **error)
{
    char *name = text_of(call, &pair[0], "a name", error);
    char *value = name ? text_of(call, &pair[1], name, error) : NULL;
    if (!value)
        return false;
    if (!*name || *name == '@' || strchr(name, '='))
        return fail(error, ERROR_USAGE, "a name cannot be empty, start with \"@\" or hold \"=\"");
    g_autofree char *joined = g_strconcat(name, "=", value, NULL);
    *assignment = arena_copy(&call->exchange->arena, joined, strlen(joined));
    return true;
}

bool call_assignments(const ApiCall *call, const char *name, char ***assignments, GError **error)
{
    const BatchValue *map = find_option(call, name);
    if (!map)
        return true;
    if (map->type != BATCH_MAP)
        return fail(error, ERROR_USAGE, "\"%s\" must be an object of names and values", name);
    if (map->length / 2 > MAX_PARAMETERS)
        return fail(error, ERROR_USAGE, "a launch can have at most %d %s", MAX_PARAMETERS, name);
    *assignments = new_list(call, map->length / 2);
    for (size_t i = 0; i < map->length / 2; i++)
        if (!assignment_of(call, &map->as.many.values[2 * i], &(*assignments)[i], error))
            return false;
    return true;
}

bool call_id(const ApiCall *call, uint64_t *id, GError **error)
{
    return g_ascii_string_to_unsigned(call->subject, 10, 1, INT64_MAX, id, NULL) ||
           fail(error, ERROR_UNKNOWN, "nothing has the id \"%.100s\"", call->subject);
}

bool call_answer_with(ApiCall *call, const void *message, const char *field)
{
    return exchange_answer_json(call->exchange, view_of_member(&call->exchange->arena, message, field));
}

bool call_answer_with_one(ApiCall *call, const void *message)
{
    return exchange_answer_json(call->exchange, view_of_message(&call->exchange->arena, message));
}

bool call_relay(ApiCall *call, Request *request, const char *field, GError **error)
{
    g_autoptr(Response) response = invocation_ask(call->invocation, request, error);
    return response && call_answer_with(call, response, field);
}
