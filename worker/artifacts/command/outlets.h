/* outlets.h: where a command's processes write, and how much they have written, as /proc tells it. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The pipes to the job's log count nowhere. */
typedef struct {
    GHashTable *open;       /* the names of the sockets, and of the files that are open to write */
    GPtrArray *overwritten; /* those files that are open only to write, and not to append; stderr's is left out */
    char *appended;         /* one that is open to append, or NULL */
    bool has_pipeline;      /* a process writes to another */
    bool is_partial;        /* a process may not be looked into */
    int64_t passed_on;      /* bytes written by the processes that write to no other */
    int64_t stored;         /* bytes that any of them has caused to go to a disk, in whole pages */
} Outlets;

/* Of all the descendants of that process. `log` has our ends of their stdout and stderr, by which `logged` bytes have
 * come. The outlets are all zeros, or hold an earlier look. */
void outlets_look(Outlets *outlets, pid_t pid, const int log[2], int64_t logged);
void outlets_clear(Outlets *outlets);
