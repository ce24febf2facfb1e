/* supervisor.h: a worker's event loop. It runs no user's code, so its heartbeats go out whatever that code does. */
#pragma once
#include "common/clock.h"
#include "common/keys.h"

typedef struct {
    char **endpoints;
    Key *key;
    char *name;
    char **labels;
    unsigned slots;
    bool resident;
    Millis idle_exit; /* 0: never */
    const char *scratch;
    const char *health_socket; /* or NULL */
} WorkerOptions;

/* Returns when the worker leaves, or fails if it cannot start or is dismissed. */
bool supervisor_run(const WorkerOptions *options, GError **error);
