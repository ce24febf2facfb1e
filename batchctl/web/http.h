/* http.h: an HTTP server with a thread for each connection, so that a slow answer holds up no other. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/arena.h"
#include "common/value_type.h"

/* Beside the classes of outcome.h and refusals.h. Each stands for a status code. */
#define ERROR_UNAUTHORIZED "batch.refused.unauthorized"
#define ERROR_WRONG_METHOD "batch.refused.method"
#define ERROR_TOO_LARGE "batch.refused.too-large"

/* A request, and its answer so far. */
typedef struct {
    struct MHD_Connection *connection;
    const char *method;
    char *path; /* with no empty segments, and still percent-encoded, so that a name in it may hold a slash */
    GString *body;
    Arena arena;

    unsigned status;
    const char *content_type;
    GString *content;
    GPtrArray *headers; /* name, value, name, value... */
} Exchange;

const char *exchange_header(const Exchange *exchange, const char *name);

/* The query's names and values in turn, decoded. Fails with batch.config. */
char **exchange_query(const Exchange *exchange, GError **error);

int exchange_socket(const Exchange *exchange);

/* Whether the client has hung up, or the server is stopping. */
bool exchange_is_abandoned(const Exchange *exchange);

void exchange_add_header(Exchange *exchange, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Always returns true. */
bool exchange_answer_json(Exchange *exchange, BatchValue value);

/* Both are called on many threads at once. An error becomes the answer. */
typedef struct {
    bool (*admit)(void *data, Exchange *exchange, GError **error); /* before any of the body is taken */
    bool (*answer)(void *data, Exchange *exchange, GError **error);
    void *data;
} HttpHandler;

typedef struct HttpServer HttpServer;

/* Takes the listening socket. */
HttpServer *http_start(int listener, const HttpHandler *handler, GError **error);

/* Closes the connections, and returns when all answers have ended. */
void http_stop(HttpServer *server);
