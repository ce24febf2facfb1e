/* trail.h: the files that a reader has left behind, and whether a list still begins with them, unchanged.
 *
 * A position holds only sums over them. Those tell that something differs, and if it is one file, which. */
#pragma once
#include "worker/artifacts/file/reader/walk.h"

typedef struct {
    TrailSums sums;
    GString *folded_names;
} Trail;

Trail trail_new(void);
void trail_clear(Trail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_clear)

/* Consumes the rest of the open file, which is this one, and adds it. */
bool trail_leave(Trail *trail, FileWalk *walk, ListedFile *file, GError **error);

/* Fails with batch.io unless the span begins with the position's done files, followed by its current one if that is
 * begun. It opens none. */
bool trail_check_names(const FileWalk *walk, const FileSpan *span, const FilePosition *position, GError **error);

/* Makes it the position's trail. Besides the names, it checks the contents of the files that this walk has not read. */
bool trail_restore(Trail *trail, FileWalk *walk, const FileSpan *span, const FilePosition *position, GError **error);

bool trail_fail_added(const char *name, GError **error);
