#include "worker/artifacts/http/client.h"

#include <string.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/mask.h"
#include "worker/artifacts/http/libcurl.h"

enum {
    MOST_REDIRECTS = 10,
    LONGEST_RETRY_AFTER_SECONDS = 300,
    LEAST_PROGRESS = 1024,
    LONGEST_REASON = 500,
    SHORTEST_KEY = 8,
    TICK = 50,
    STOP_GRACE = 2000,
    NO_CONTENT = 204,
    FIRST_REDIRECT = 300,
    TOO_MANY_REQUESTS = 429,
    FIRST_SERVER_ERROR = 500,
};

static struct {
    CURLM *multi; /* which holds the connections */
    CURL *easy;
    GString *headers;       /* of the last answer, as they came */
    GHashTable *not_before; /* the Millis at which a URL may be asked for again */
} client;

typedef struct {
    const HttpRequest *request;
    GError *error; /* why we gave it up */
    curl_off_t moved;
    Millis progressed, stop_seen;
    bool in_headers;
    bool closed_by_alert; /* the server has ended TLS in due form */
    char cause[CURL_ERROR_SIZE];
} Transfer;

/* A password with a space in it would escape the mask, and servers take no spaces. */
static char *escape_spaces(const char *url)
{
    GString *escaped = g_string_new(url);
    g_string_replace(escaped, " ", "%20", 0);
    return g_string_free(escaped, false);
}

static bool fail_request(const HttpRequest *request, GError **error, const char *error_class, const char *cause)
{
    g_autofree char *url = escape_spaces(request->url), *shown = mask_text(url, NULL);
    if (request->hides_query)
        shown[strcspn(shown, "?")] = '\0';
    return fail(error, error_class, "%s %s failed: %s", request->method ? request->method : "GET", shown, cause);
}

static bool is_transient(long status)
{
    return status == TOO_MANY_REQUESTS || status >= FIRST_SERVER_ERROR;
}

static bool repeats(const GString *body, const char *key)
{
    return key && strlen(key) >= SHORTEST_KEY && strstr(body->str, key);
}

/* A key stands at the end of a header, or is a value in the query. */
static bool echoes_a_key(const HttpRequest *request, const GString *body)
{
    for (const char *const *header = request->headers; header && *header; header++)
        if (strchr(*header, ' ') && repeats(body, strrchr(*header, ' ') + 1))
            return true;
    g_auto(GStrv) parts = g_strsplit_set(request->url + strcspn(request->url, "?"), "?&#", -1);
    for (char **part = parts; *part; part++) {
        const char *value = strchr(*part, '=') ? strchr(*part, '=') + 1 : *part;
        g_autofree char *plain = g_uri_unescape_string(value, NULL);
        if (repeats(body, value) || repeats(body, plain))
            return true;
    }
    return false;
}

/* A service says in the body why it refused. A web page's first words say nothing. */
static void append_reason(GString *cause, const HttpRequest *request, const GString *body)
{
    if (body->len > LONGEST_REASON || !g_utf8_validate_len(body->str, body->len, NULL) || echoes_a_key(request, body))
        return;
    g_autofree char *reason = g_strstrip(g_strdelimit(g_strdup(body->str), "\t\r\n", ' '));
    if (*reason && *reason != '<')
        g_string_append_printf(cause, ": %s", reason);
}

bool http_fail_status(const HttpRequest *request, int status, const GString *body, GError **error)
{
    g_autoptr(GString) cause = g_string_new(NULL);
    g_string_printf(cause, "the server answered with status %d", status);
    if (body)
        append_reason(cause, request, body);
    const char *location = NULL;
    curl.easy_getinfo(client.easy, CURLINFO_REDIRECT_URL, &location);
    if (location) {
        g_autofree char *shown = mask_text(location, NULL);
        g_string_append_printf(cause, "\nhint: It redirects to %.*s, where only a GET with no headers follows.",
                               (int)strcspn(shown, "?#"), shown);
    }
    return fail_request(request, error, is_transient(status) ? "batch.transient.http" : "batch.http", cause->str);
}

bool http_pause(BatchContext *ctx, const HttpRequest *request, double seconds, GError **error)
{
    return batch_sleep(ctx, seconds) || fail_request(request, error, BATCH_INTERRUPTED, "the step is stopping");
}

/* Retry-After */

static gboolean has_passed(void *url, void *time, void *unused)
{
    return *(Millis *)time <= clock_monotonic();
}

static void note_retry_after(const char *url)
{
    curl_off_t seconds = 0;
    curl.easy_getinfo(client.easy, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds <= 0)
        return;
    Millis time = clock_monotonic() + 1 + MIN(seconds, LONGEST_RETRY_AFTER_SECONDS) * 1000;
    g_hash_table_foreach_remove(client.not_before, has_passed, NULL);
    g_hash_table_replace(client.not_before, g_strdup(url), g_memdup2(&time, sizeof time));
}

static bool await_turn(BatchContext *ctx, const HttpRequest *request, GError **error)
{
    const Millis *time = g_hash_table_lookup(client.not_before, request->url);
    double seconds = time ? (double)(*time - clock_monotonic()) / 1e3 : 0;
    if (seconds <= 0)
        return true;
    batch_log(ctx, "waiting %.1f s, as the server's Retry-After asks", seconds);
    return http_pause(ctx, request, seconds, error);
}

/* A transfer */

static size_t on_data(char *data, size_t one, size_t size, void *self)
{
    Transfer *transfer = self;
    return transfer->request->receive(transfer->request->data, (BatchBytes){data, size}, &transfer->error) ? size : 0;
}

/* libcurl takes a connection that ends among the headers for an answer with an empty body. */
static size_t on_header(char *line, size_t one, size_t size, void *self)
{
    Transfer *transfer = self;
    if (size >= strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0) {
        transfer->in_headers = true;
        g_string_truncate(client.headers, 0);
    } else if (*line == '\r' || *line == '\n') {
        transfer->in_headers = false;
    } else if (transfer->in_headers) {
        g_string_append_len(client.headers, line, (gssize)size);
    }
    return size;
}

/* libcurl takes any end of a TLS connection for a proper one, and only its trace shows the alert close_notify. */
static int on_trace(CURL *easy, curl_infotype type, char *data, size_t size, void *self)
{
    static const char close_notify[] = {1, 0};
    Transfer *transfer = self;
    if (transfer && type == CURLINFO_HEADER_OUT)
        transfer->closed_by_alert = false;
    else if (transfer && type == CURLINFO_SSL_DATA_IN && size == sizeof close_notify)
        transfer->closed_by_alert |= memcmp(data, close_notify, size) == 0;
    return 0;
}

static void set_method(const HttpRequest *request)
{
    if (request->body.data) {
        curl.easy_setopt(client.easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl.easy_setopt(client.easy, CURLOPT_POSTFIELDS, request->body.data);
    }
    bool head = g_strcmp0(request->method, "HEAD") == 0;
    bool only_looks = !request->method || head || g_str_equal(request->method, "GET");
    if (head)
        curl.easy_setopt(client.easy, CURLOPT_NOBODY, 1L);
    curl.easy_setopt(client.easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl.easy_setopt(client.easy, CURLOPT_FOLLOWLOCATION, (long)(only_looks && !request->headers));
}

static bool set_options(Transfer *transfer, const struct curl_slist *headers)
{
    CURL *easy = client.easy;
    g_autofree char *url = escape_spaces(transfer->request->url);
    curl.easy_reset(easy);
    curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->cause);
    curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(easy, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.easy_setopt(easy, CURLOPT_USERAGENT, "Batchyard/" BATCHYARD_VERSION);
    curl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    curl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_DEBUGFUNCTION, on_trace);
    curl.easy_setopt(easy, CURLOPT_DEBUGDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_VERBOSE, 1L);
    if (transfer->request->avoids_http2)
        curl.easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl.easy_setopt(easy, CURLOPT_CAINFO, authorities);
    set_method(transfer->request);
    /* The protocols bind redirects too. */
    return curl.easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK &&
           curl.easy_setopt(easy, CURLOPT_URL, url) == CURLE_OK;
}

static bool may_go_on(BatchContext *ctx, Transfer *transfer)
{
    const HttpRequest *request = transfer->request;
    Millis now = clock_monotonic();
    curl_off_t down = 0, up = 0;
    curl.easy_getinfo(client.easy, CURLINFO_SIZE_DOWNLOAD_T, &down);
    curl.easy_getinfo(client.easy, CURLINFO_SIZE_UPLOAD_T, &up);
    if (down + up >= transfer->moved + LEAST_PROGRESS) {
        transfer->moved = down + up;
        transfer->progressed = now;
    }
    if (now - transfer->progressed > request->timeout) {
        g_autofree char *cause =
            g_strdup_printf("no progress within the timeout of %gs", (double)request->timeout / 1e3);
        return fail_request(request, &transfer->error, "batch.transient.timeout", cause);
    }
    if (!transfer->stop_seen && batch_stopping(ctx))
        transfer->stop_seen = now;
    return !transfer->stop_seen || now - transfer->stop_seen < STOP_GRACE ||
           fail_request(request, &transfer->error, BATCH_INTERRUPTED, "the step is stopping");
}

static CURLcode perform(BatchContext *ctx, Transfer *transfer)
{
    int running = 0, left = 0;
    curl.multi_add_handle(client.multi, client.easy);
    while (curl.multi_perform(client.multi, &running) == CURLM_OK && running && !transfer->error &&
           may_go_on(ctx, transfer))
        curl.multi_poll(client.multi, NULL, 0, TICK, NULL);
    const CURLMsg *end = curl.multi_info_read(client.multi, &left);
    CURLcode result = end ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl.multi_remove_handle(client.multi, client.easy);
    curl.easy_setopt(client.easy, CURLOPT_ERRORBUFFER, NULL);
    curl.easy_setopt(client.easy, CURLOPT_DEBUGDATA, NULL);
    return result;
}

static bool fail_transfer(const Transfer *transfer, CURLcode result, GError **error)
{
    const char *cause = *transfer->cause ? transfer->cause : curl.easy_strerror(result);
    switch (result) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return fail_request(transfer->request, error, "batch.transient.connection", cause);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return fail_request(transfer->request, error, "batch.http", "it leads to something other than HTTP(S)");
    default:
        return fail_request(transfer->request, error, "batch.http", cause);
    }
}

/* Whether only the end of a TLS connection says where the body of a success ends. */
static bool ends_with_tls(const HttpRequest *request, long status)
{
    const char *scheme = NULL;
    long version = 0;
    curl.easy_getinfo(client.easy, CURLINFO_SCHEME, &scheme);
    curl.easy_getinfo(client.easy, CURLINFO_HTTP_VERSION, &version);
    return scheme && g_ascii_strcasecmp(scheme, "https") == 0 && version <= CURL_HTTP_VERSION_1_1 &&
           status != NO_CONTENT && status < FIRST_REDIRECT && g_strcmp0(request->method, "HEAD") != 0 &&
           !g_regex_match_simple("^(content-length:|transfer-encoding:.*chunked)", client.headers->str,
                                 G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool prepare(const HttpRequest *request, GError **error)
{
    const char *scheme = g_uri_peek_scheme(request->url);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return fail_request(request, error, "batch.http", "the URL must start with http:// or https://");
    if (!libcurl_load(error))
        return false;
    if (!client.multi) {
        client.easy = curl.easy_init();
        client.multi = curl.multi_init();
        client.headers = g_string_new(NULL);
        client.not_before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return true;
}

int http_request(BatchContext *ctx, const HttpRequest *request, GError **error)
{
    if (!prepare(request, error) || !await_turn(ctx, request, error))
        return 0;
    struct curl_slist *headers = NULL;
    for (const char *const *header = request->headers; header && *header; header++)
        headers = curl.slist_append(headers, *header);
    Transfer transfer = {.request = request, .progressed = clock_monotonic()};
    CURLcode result = set_options(&transfer, headers) ? perform(ctx, &transfer) : CURLE_BAD_FUNCTION_ARGUMENT;
    curl.slist_free_all(headers);

    long status = 0;
    curl.easy_getinfo(client.easy, CURLINFO_RESPONSE_CODE, &status);
    if (is_transient(status))
        note_retry_after(request->url);
    if (transfer.error)
        g_propagate_error(error, transfer.error);
    else if (result != CURLE_OK || !status)
        fail_transfer(&transfer, result, error);
    else if (transfer.in_headers)
        fail_request(request, error, "batch.transient.connection", "the answer is cut off among its headers");
    else if (!transfer.closed_by_alert && ends_with_tls(request, status))
        fail_request(request, error, "batch.transient.connection",
                     "the answer may be cut off, since it gives no length, and TLS was not closed properly");
    else
        return (int)status;
    return 0;
}

void http_each_header(void (*take)(void *data, const char *name, const char *value), void *data)
{
    /* A line that begins with white space continues the one before. */
    g_string_replace(client.headers, "\r\n ", " ", 0);
    g_string_replace(client.headers, "\r\n\t", " ", 0);
    g_auto(GStrv) lines = g_strsplit(client.headers->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (colon) {
            *colon = '\0';
            take(data, *line, g_strstrip(colon + 1));
        }
    }
}
