/* link.h: a connection to one coordinator, from a worker or from batchctl. */
#pragma once
#include <czmq.h>

#include "common/backlog.h"
#include "common/keys.h"
#include "common/message.h"

/* The first byte of a frame for the coordinator says what follows it. */
enum { FRAME_REQUEST = 'R', FRAME_FROM_WORKER = 'W' };

typedef struct {
    char *endpoint;
    zsock_t *socket;  /* readable when link_receive() has something */
    zsock_t *monitor; /* readable when link_next_event() has */
    Backlog *backlog;
} Link;

typedef enum { LINK_QUIET, LINK_UP, LINK_DOWN, LINK_KEY_REFUSED } LinkEvent;

/* Call before any other use of czmq, which would otherwise take over signals and log to stdout. */
void sockets_init(void);

/* Each connection is an open file, and a process often starts with room for only 1,024. */
void sockets_allow_many(void);

/* Whether the endpoint needs a key, as all do but a socket file. */
bool endpoint_is_remote(const char *endpoint);

/* Fails with batch.config for what ZeroMQ would take for another endpoint. */
bool endpoint_check(const char *endpoint, GError **error);

/* Connects in the background, and again whenever the connection breaks. Fails with batch.config. */
Link *link_open(const char *endpoint, const Key *key, GError **error);
void link_free(Link *link);

/* Sends a Request or a FromWorker. Never waits: with no connection, or a full backlog, it returns false, and the
 * message is dropped. */
bool link_send(Link *link, const void *message);

/* The next Response or ToWorker, or NULL. Never waits. */
void *link_receive(Link *link, const ProtobufCMessageDescriptor *descriptor);

/* Never waits. LINK_UP is the moment to send again what is unanswered. */
LinkEvent link_next_event(Link *link);
