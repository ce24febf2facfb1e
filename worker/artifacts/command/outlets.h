/* outlets.h: where a command's processes write, and how much they have written, as /proc tells it. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    OUTLET_LOG,      /* a file that is only stderr's */
    OUTLET_STREAM,   /* a file that is open to append, or only to write */
    OUTLET_DATABASE, /* one that is open to read as well */
    OUTLET_SOCKET,
} OutletKind;

typedef struct {
    OutletKind kind;
    int64_t offset; /* which, unlike a file's size, no other program moves */
} Outlet;

/* The pipes to the job's log count nowhere. */
typedef struct {
    GHashTable *open;       /* each Outlet, by its name */
    GPtrArray *overwritten; /* the streams that are not open to append */
    char *appended;         /* one that is, or NULL */
    bool has_pipeline;      /* a process writes to another */
    bool has_device;        /* open to write, as /dev/null is */
    bool is_partial;        /* a process may not be looked into */
    int64_t stored;         /* bytes that any process has caused to go to a disk, in whole pages */
    /* In bytes, for the processes that write to no other. What is delegated was written by children that have ended. */
    int64_t read, written, delegated;
} Outlets;

/* Of all the descendants of that process. `log` has our ends of their stdout and stderr, by which `logged` bytes have
 * come. The outlets are all zeros, or hold an earlier look. */
void outlets_look(Outlets *outlets, pid_t pid, const int log[2], int64_t logged);
void outlets_clear(Outlets *outlets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outlets, outlets_clear)

/* Whether an item of `size` bytes, given to a command at rest between these two looks, is seen to have come out. */
bool outlets_show_item(const Outlets *before, const Outlets *after, int64_t size);
