#include "worker/artifacts/http/call.h"

#include <string.h>

#include "common/limits.h"
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/http/client.h"

enum { FIRST_SUCCESS = 200, FIRST_REDIRECT = 300 };
enum { FIRST_WAIT = 100, LONGEST_WAIT = 30 * 1000 };

typedef struct {
    BatchContext *ctx;
    GArray *values;
} Collection;

static const char *string_of(BatchContext *ctx, const BatchValue *text)
{
    return builtin_copy_text(ctx, text->as.text, text->length).as.text;
}

static BatchValue container_in_chunk(BatchContext *ctx, BatchType type, const void *members, size_t count)
{
    BatchValue container = {.type = type, .length = (uint32_t)count};
    container.as.many.values = batch_alloc(ctx, count * sizeof(BatchValue));
    if (count)
        memcpy(container.as.many.values, members, count * sizeof(BatchValue));
    return container;
}

static void collect_header(void *data, const char *name, const char *value)
{
    Collection *collection = data;
    g_array_append_vals(collection->values,
                        (BatchValue[]){builtin_copy_text(collection->ctx, name, strlen(name)),
                                       builtin_copy_text(collection->ctx, value, strlen(value))},
                        2);
}

static BatchValue describe_answer(BatchContext *ctx, int status, const GString *body)
{
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(BatchValue));
    http_each_header(collect_header, &(Collection){ctx, headers});
    BatchValue members[] = {batch_int(status), container_in_chunk(ctx, BATCH_LIST, headers->data, headers->len),
                            builtin_copy_text(ctx, body->str, body->len)};
    return container_in_chunk(ctx, BATCH_LIST, members, G_N_ELEMENTS(members));
}

static bool receive(void *data, BatchBytes piece, GError **error)
{
    GString *body = g_string_append_len(data, piece.data, (gssize)piece.size);
    return body->len <= MAX_RECORD_SIZE ||
           fail(error, "batch.limit", "the answer has more than %zu MiB\nhint: Save it with downloadProcessor.",
                MAX_RECORD_SIZE / MEBIBYTE);
}

static bool is_allowed(const BatchValue *allowed, int status)
{
    for (uint32_t i = 0; i < allowed->length; i++)
        if (allowed->as.many.values[i].type == BATCH_INT && allowed->as.many.values[i].as.integer == status)
            return true;
    return status >= FIRST_SUCCESS && status < FIRST_REDIRECT;
}

static const char *const *strings_of(BatchContext *ctx, const BatchValue *list)
{
    const char **strings = batch_alloc(ctx, (list->length + 1) * sizeof *strings);
    for (uint32_t i = 0; i < list->length; i++)
        strings[i] = string_of(ctx, &list->as.many.values[i]);
    strings[list->length] = NULL;
    return list->length ? strings : NULL;
}

/* Returns a status that is allowed, or else 0. */
static int ask(BatchContext *ctx, const HttpRequest *request, const BatchValue *allowed, GError **error)
{
    GString *received = g_string_truncate(request->data, 0);
    int status = http_request(ctx, request, error);
    return !status || is_allowed(allowed, status) || http_fail_status(request, status, received, error) ? status : 0;
}

static void suggest_retries(GError *error)
{
    g_autofree char *cause = error->message;
    error->message = g_strconcat(
        cause, "\nhint: To have batch.http wait and try again, give it an option such as retries = 5.", NULL);
}

static int ask_patiently(BatchContext *ctx, const HttpRequest *request, const BatchValue *options, GError **error)
{
    Millis wait = FIRST_WAIT;
    const int64_t retries = batch_lookup(options, "retries")->as.integer;
    for (int64_t left = retries;; left--) {
        int status = ask(ctx, request, batch_lookup(options, "allow"), error);
        if (status || !g_str_has_prefix(error_class(*error), "batch.transient."))
            return status;
        if (!retries)
            suggest_retries(*error);
        if (!left)
            return 0;
        batch_log(ctx, "retrying: %s (%s)", (*error)->message, error_class(*error));
        g_clear_error(error);
        if (!http_pause(ctx, request, (double)wait / 1e3, error))
            return 0;
        wait = MIN(2 * wait, LONGEST_WAIT);
    }
}

bool http_call(BatchContext *ctx, const BatchValue *options, BatchValue *answer)
{
    g_autoptr(GString) received = g_string_new(NULL);
    const BatchValue *body = batch_lookup(options, "body");
    HttpRequest request = {.url = string_of(ctx, batch_lookup(options, "url")),
                           .method = string_of(ctx, batch_lookup(options, "method")),
                           .headers = strings_of(ctx, batch_lookup(options, "headers")),
                           .body = body ? (BatchBytes){string_of(ctx, body), body->length} : (BatchBytes){0},
                           .hides_query = true,
                           .timeout = batch_lookup(options, "millis")->as.integer,
                           .receive = receive,
                           .data = received};
    g_autoptr(GError) error = NULL;
    int status = ask_patiently(ctx, &request, options, &error);
    if (!status)
        return builtin_fail(ctx, error);
    *answer = describe_answer(ctx, status, received);
    return true;
}
