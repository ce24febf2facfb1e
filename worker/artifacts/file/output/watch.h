/* watch.h: knowing, without reading it back, that nothing else has changed a segment's file.
 *
 * While the file is open the kernel watches it, and once it is closed it bears a mark. Any doubt only costs the mark.
 */
#pragma once
#include "worker/artifacts/file/output/position.h"

/* All zeros is in doubt. */
typedef struct {
    int number;
} SegmentWatch;

/* For a file that the caller has just opened, and that should hold just `segment`. */
SegmentWatch segment_watch_start(const char *path, Segment segment);

/* Call it before each flush. A file can be cut without being opened, and writing on hides that. */
void segment_watch_check_length(SegmentWatch *watch, int fd, uint64_t synced);

/* Returns whether there was no doubt. */
bool segment_watch_end(SegmentWatch *watch);

void segment_mark(int fd, Segment segment);

/* Whether the file is that segment, synced and closed, and nothing else has ever written to it. */
bool segment_is_untouched(const char *path, Segment segment);
