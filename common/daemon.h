/* daemon.h: the command line that batch-coordinator and batch-worker have in common. */
#pragma once
#include <glib.h>

typedef struct {
    const char *summary;         /* one sentence */
    const char *example;         /* a whole command line */
    const GOptionEntry *options; /* its own, ending with a row of zeros */
} Daemon;

/* Reads the whole command line, and then the environment. Answers --help, --version and --probe, and exits on a
 * mistake. Returns --health-socket, or NULL. */
const char *daemon_parse_options(const Daemon *daemon, int argc, char **argv);

/* Prints the error, and exits with the code for its class. */
G_GNUC_NORETURN void daemon_fail(const GError *error);
