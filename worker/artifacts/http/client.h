/* client.h: HTTP(S) requests. An executor makes one at a time, and keeps its connections for the next. */
#pragma once
#include "common/clock.h"
#include "worker/artifacts/batchyard.h"

typedef struct {
    const char *url;
    const char *method;         /* NULL for GET */
    const char *const *headers; /* "Name: value", ending with NULL; or NULL */
    BatchBytes body;            /* none if its data is NULL */
    bool avoids_http2; /* in which libcurl takes a stream that is reset without an error code for a whole one */
    bool hides_query;  /* in errors, since a secret that is escaped there would not be masked */
    Millis timeout;    /* for the answer, and for each further KiB that goes either way */
    bool (*receive)(void *data, BatchBytes piece, GError **error); /* the answer's body, whatever its status */
    void *data;
} HttpRequest;

/* Returns the answer's status once all of it has come, or else 0. It first waits as long as the last answer to the same
 * URL asked. Only a GET or HEAD with no headers follows redirects, so that a key cannot reach another host. */
int http_request(BatchContext *ctx, const HttpRequest *request, GError **error);

/* Raises what that status means, as a failure of the request. `body` may be NULL. Always returns false. */
bool http_fail_status(const HttpRequest *request, int status, const GString *body, GError **error);

/* Waits before the request is made, or made again. Fails if the step is stopping. */
bool http_pause(BatchContext *ctx, const HttpRequest *request, double seconds, GError **error);

/* Gives each header of the last answer, in order. */
void http_each_header(void (*take)(void *data, const char *name, const char *value), void *data);
