#include "batchctl/web/http.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "batchctl/outcome.h"
#include "batchctl/web/microhttpd.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/limits.h"
#include "common/mask.h"
#include "common/refusals.h"
#include "common/value.h"

#define MAX_BODY_SIZE (4 * MEBIBYTE)
enum { MOST_CONNECTIONS = 300, IDLE_SECONDS = 30, LONGEST_LINGER = 2000 };

struct HttpServer {
    struct MHD_Daemon *daemon;
    HttpHandler handler;
};

typedef struct {
    Exchange exchange;
    size_t body_size; /* with what did not fit */
    bool body_unread;
} Visit;

static const char *const safety_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

/* The first that matches counts. */
static const struct {
    const char *error_class;
    unsigned status;
} statuses[] = {
    {ERROR_UNAUTHORIZED, 401}, {ERROR_FORBIDDEN, 403},   {ERROR_UNKNOWN, 404}, {ERROR_NOT_DEPLOYED, 404},
    {ERROR_WRONG_METHOD, 405}, {ERROR_TOO_LARGE, 413},   {ERROR_REFUSED, 409}, {ERROR_COMPLETED, 409},
    {ERROR_USAGE, 400},        {ERROR_UNREACHABLE, 503},
};

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return mhd.lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result collect_pair(void *pairs, enum MHD_ValueKind kind, const char *name, const char *value)
{
    g_ptr_array_add(pairs, g_uri_unescape_string(name, NULL));
    g_ptr_array_add(pairs, g_uri_unescape_string(value ? value : "", NULL));
    return MHD_YES;
}

char **exchange_query(const Exchange *exchange, GError **error)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    mhd.get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, collect_pair, pairs);
    if (g_ptr_array_find(pairs, NULL, NULL)) {
        fail(error, ERROR_USAGE, "the query has a malformed %%-escape");
        return NULL;
    }
    g_ptr_array_add(pairs, NULL);
    return (char **)g_ptr_array_steal(pairs, NULL);
}

int exchange_socket(const Exchange *exchange)
{
    return mhd.get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

bool exchange_is_abandoned(const Exchange *exchange)
{
    return poll(&(struct pollfd){.fd = exchange_socket(exchange), .events = POLLRDHUP}, 1, 0) > 0;
}

void exchange_add_header(Exchange *exchange, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(exchange->headers, g_strdup(name));
    g_ptr_array_add(exchange->headers, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool exchange_answer_json(Exchange *exchange, BatchValue value)
{
    exchange->content_type = "application/json";
    json_append(g_string_truncate(exchange->content, 0), &value, false);
    g_string_append_c(exchange->content, '\n');
    return true;
}

static unsigned status_of(const GError *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (error_is(error, statuses[i].error_class))
            return statuses[i].status;
    return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static void answer_error(Exchange *exchange, const GError *error)
{
    g_autofree char *message = mask_text(error->message, NULL);
    BatchValue fault = value_map(&exchange->arena, 2), answer = value_map(&exchange->arena, 1);
    value_map_add(&fault, "class", value_of_string(error_class(error)));
    value_map_add(&fault, "message", value_of_string(message));
    value_map_add(&answer, "error", fault);
    exchange->status = status_of(error);
    exchange_answer_json(exchange, answer);
}

static enum MHD_Result respond(Exchange *exchange, const GError *error)
{
    if (error)
        answer_error(exchange, error);
    struct MHD_Response *response =
        mhd.create_response_from_buffer(exchange->content->len, exchange->content->str, MHD_RESPMEM_MUST_COPY);
    mhd.add_response_header(response, "Content-Type", exchange->content_type);
    for (size_t i = 0; i < G_N_ELEMENTS(safety_headers); i++)
        mhd.add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
    for (guint i = 0; i < exchange->headers->len; i += 2)
        mhd.add_response_header(response, exchange->headers->pdata[i], exchange->headers->pdata[i + 1]);
    enum MHD_Result result = mhd.queue_response(exchange->connection, exchange->status, response);
    mhd.destroy_response(response);
    return result;
}

static bool check_body_size(uint64_t size, GError **error)
{
    return size <= MAX_BODY_SIZE ||
           fail(error, ERROR_TOO_LARGE, "the request's body is larger than %zu MiB", MAX_BODY_SIZE / MEBIBYTE);
}

static enum MHD_Result take_head(const HttpHandler *handler, Visit *visit)
{
    Exchange *exchange = &visit->exchange;
    const char *length = exchange_header(exchange, "Content-Length");
    g_autoptr(GError) error = NULL;
    if (handler->admit(handler->data, exchange, &error) &&
        check_body_size(length ? g_ascii_strtoull(length, NULL, 10) : 0, &error))
        return MHD_YES;
    visit->body_unread = true;
    return respond(exchange, error);
}

/* No answer can be sent in the middle of a chunked body. One that is far too large just loses its connection. */
static enum MHD_Result take_piece(Visit *visit, const char *piece, size_t *size)
{
    visit->body_size += *size;
    if (visit->body_size <= MAX_BODY_SIZE)
        g_string_append_len(visit->exchange.body, piece, (gssize)*size);
    *size = 0;
    return visit->body_size <= 16 * MAX_BODY_SIZE ? MHD_YES : MHD_NO;
}

/* The printed address ends with a slash, and programs append "/api" to it. */
static char *without_empty_segments(const char *path)
{
    GString *tidy = g_string_new(NULL);
    for (const char *at = path; *at; at++)
        if (*at != '/' || (at[1] != '/' && (at[1] || !tidy->len)))
            g_string_append_c(tidy, *at);
    return g_string_free(tidy, false);
}

static enum MHD_Result serve(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                             const char *version, const char *piece, size_t *piece_size, void **state)
{
    const HttpHandler *handler = data;
    Visit *visit = *state;
    if (!visit) {
        *state = visit = g_new0(Visit, 1);
        visit->exchange = (Exchange){.connection = connection,
                                     .method = g_str_equal(method, "HEAD") ? "GET" : method,
                                     .path = without_empty_segments(path),
                                     .body = g_string_new(NULL),
                                     .status = MHD_HTTP_OK,
                                     .content = g_string_new(NULL),
                                     .headers = g_ptr_array_new_with_free_func(g_free)};
        return take_head(handler, visit);
    }
    if (*piece_size)
        return take_piece(visit, piece, piece_size);
    g_autoptr(GError) error = NULL;
    if (check_body_size(visit->body_size, &error))
        handler->answer(handler->data, &visit->exchange, &error);
    return respond(&visit->exchange, error);
}

/* Closing a socket with unread data resets it, and a client that is still sending would never see the refusal. */
static void linger(int socket)
{
    char block[65536];
    Millis deadline = clock_monotonic() + LONGEST_LINGER;
    for (Millis left = LONGEST_LINGER; left > 0; left = deadline - clock_monotonic())
        if (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)left) <= 0 ||
            recv(socket, block, sizeof block, MSG_DONTWAIT) <= 0)
            return;
}

static void end_visit(void *data, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode code)
{
    g_autofree Visit *visit = g_steal_pointer(state);
    if (!visit)
        return;
    if (visit->body_unread)
        linger(exchange_socket(&visit->exchange));
    g_free(visit->exchange.path);
    g_string_free(visit->exchange.body, true);
    g_string_free(visit->exchange.content, true);
    g_ptr_array_unref(visit->exchange.headers);
    arena_clear(&visit->exchange.arena);
}

/* The library's own decoding would turn %2f into a separator, and cut a name short at %00. */
static size_t leave_encoded(void *data, struct MHD_Connection *connection, char *text)
{
    return strlen(text);
}

HttpServer *http_start(int listener, const HttpHandler *handler, GError **error)
{
    if (!microhttpd_load(error))
        return NULL;
    g_autofree HttpServer *server = g_new(HttpServer, 1);
    server->handler = *handler;
    // clang-format off
    server->daemon = mhd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        serve, &server->handler,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, end_visit, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,
        MHD_OPTION_END);
    // clang-format on
    if (server->daemon)
        return g_steal_pointer(&server);
    fail_errno(error, "cannot start the web server");
    return NULL;
}

void http_stop(HttpServer *server)
{
    mhd.stop_daemon(server->daemon);
    g_free(server);
}
