/* server.h: the coordinator's event loop. It feeds the core while it leads, and saves before it sends. */
#pragma once
#include "common/clock.h"
#include "common/keys.h"

typedef struct {
    const char *listen, *redis, *key_file;
    const char *health_socket; /* or NULL */
    Key *key;
    Millis lease;
    Millis idle_exit; /* 0: never */
    bool local;
} ServerOptions;

bool server_run(const ServerOptions *options, GError **error);
