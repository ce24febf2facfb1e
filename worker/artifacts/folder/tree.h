/* tree.h: a file, or a folder with all that is in it. No link is followed. */
#pragma once
#include <glib.h>
#include <sys/stat.h>

#include "worker/artifacts/batchyard.h"

typedef struct {
    int folder; /* with `name`, for the *at() calls, which a link put in a folder's place cannot lead astray */
    const char *name;
    const char *path;
    const char *relative; /* to the top, whose own is empty */
    struct stat status;
    bool empty; /* a folder with nothing in it; known only on leaving it */
} TreeEntry;

typedef bool (*TreeVisit)(const TreeEntry *entry, void *data, GError **error);

typedef struct {
    TreeVisit enter, leave; /* for every entry, before and after what is in it; either may be NULL */
    void *data;
    BatchContext *ctx; /* whose stop ends the walk; or NULL */
} TreeWalk;

/* In name order. What does not exist is passed over. */
bool tree_walk(const char *path, const TreeWalk *walk, GError **error);

typedef struct {
    int64_t before; /* only what was last changed before this, in microseconds since 1970; 0 for all */
    bool keeps_top; /* if that is a folder */
    uint64_t count; /* of the files removed so far */
} Removal;

/* Refuses to enter another file system. `ctx` may be NULL. */
bool tree_remove(BatchContext *ctx, const char *path, Removal *removal, GError **error);
bool tree_remove_all(const char *path, GError **error);

/* Fails with BATCH_INTERRUPTED if the step is stopping. `ctx` may be NULL. */
bool heed_stop(BatchContext *ctx, GError **error);
