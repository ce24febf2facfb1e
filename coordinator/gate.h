/* gate.h: the coordinator's socket: who may connect, and what each key's role may say. */
#pragma once
#include "common/keys.h"
#include "coordinator/core.h"

typedef struct {
    zsock_t *router;
    zsock_t *authenticator; /* readable when gate_authenticate() has something to do; NULL on a Unix socket */
    const char *endpoint;
    Key *key;
    Millis last_key_check;
    GHashTable *backlogs; /* by peer, of large frames */
} Gate;

bool gate_open(Gate *gate, const char *endpoint, Key *key, GError **error);
void gate_close(Gate *gate);
void gate_authenticate(Gate *gate);

/* Takes up a change of the key file. Fails if it then cannot listen again. */
bool gate_follow_key(Gate *gate, Millis now, GError **error);

/* A message that its sender's role allows. One of the two is set, and the caller frees it and the peer. */
typedef struct {
    GBytes *peer;
    Request *request;
    FromWorker *from_worker;
} Arrival;

/* Returns false when there is no more. It answers those that are not allowed itself. */
bool gate_receive(Gate *gate, Arrival *arrival);

/* These never wait: what cannot be sent is dropped, and its peer will ask again. */
void gate_send(Gate *gate, const Letter *letter);
void gate_send_message(Gate *gate, GBytes *peer, const void *message);
void gate_refuse(Gate *gate, GBytes *peer, const Request *request, Response__Outcome outcome, const char *why);
