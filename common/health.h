/* health.h: how a daemon tells whatever runs it that it is well: systemd's readiness and watchdog, and a socket for
 * probes. It all comes from the event loop, so a daemon that hangs falls silent. */
#pragma once
#include "common/clock.h"

typedef struct {
    const char *path; /* of the socket, or NULL for none */
    int listener;
    bool announced;
    Millis watchdog_interval, next_watchdog, next_look;
    char *status; /* as systemd last heard it */
} Health;

bool health_open(Health *health, const char *socket_path, GError **error);
void health_close(Health *health);

/* Call it at each turn of the loop. The first call tells systemd that the daemon has started. `ready` is whether it
 * reaches what it depends on, and `status` says what it is doing. */
void health_report(Health *health, bool ready, const char *status, Millis now);

/* The other end: asks whether the daemon at that socket is "live" or "ready", prints its status, and exits. */
G_GNUC_NORETURN void health_probe(const char *socket_path, const char *question);
