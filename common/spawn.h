/* spawn.h: starting a child process. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef int SpawnEntry(const char *const *argv);

typedef struct {
    const char *const *argv; /* argv[0] is looked up in PATH */
    char **environment;      /* NULL: ours */
    int output;              /* its stdout and stderr; -1 leaves it ours */
    int passed;              /* becomes its descriptor 3, unless 0 */
    bool own_session;
    bool dies_with_us;
    /* Where argv[0] is this very program: what its main() calls for that argv. Loading the libraries again takes ten
     * times as long as a fork, so the child is a fork that calls this, unless we have ever had a thread, whose locks
     * it would inherit. */
    SpawnEntry *entry;
} Spawn;

/* A program that gives an `entry` calls this first, with main()'s own argv. */
void spawn_init(char **argv);

/* The child has no stdin, no other descriptors and no blocked or ignored signals. The caller reaps it. */
bool spawn_start(const Spawn *spawn, pid_t *pid, GError **error);
