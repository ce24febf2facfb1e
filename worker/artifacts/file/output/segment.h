/* segment.h: the hidden file that one attempt appends to. Functions that fail set errno. */
#pragma once
#include "worker/artifacts/file/output/blocks.h"
#include "worker/artifacts/file/output/path.h"
#include "worker/artifacts/file/output/watch.h"

/* All zeros is closed. */
typedef struct {
    const OutputPath *output;
    char *path;
    BlockWriter writer;
    SegmentHasher hasher;
    SegmentWatch watch;
    uint64_t synced; /* no checkpoint that anyone has saved names more than this */
    bool name_synced;
} SegmentWriter;

/* Goes back to `start`, which is empty or was given by segment_writer_result(). An empty segment has no file. */
bool segment_writer_open(SegmentWriter *segment, const OutputPath *output, uint32_t partition, Segment start);

static inline bool segment_writer_has_file(const SegmentWriter *segment)
{
    return segment->writer.file.open;
}

bool segment_writer_create_file(SegmentWriter *segment);
bool segment_writer_add(SegmentWriter *segment, const char *data, size_t size);
bool segment_writer_sync(SegmentWriter *segment);

static inline Segment segment_writer_result(const SegmentWriter *segment)
{
    return segment_hasher_result(&segment->hasher);
}

/* Closes it, and keeps all that was added. */
bool segment_writer_close(SegmentWriter *segment);

/* Gives a segment's file a second name, under which the caller alone may append to it. Only one caller ever succeeds:
 * if a second did, the first could wake and write into a published file. */
bool segment_take(const char *path, const char *new_path);

/* Undoes that, for a caller that has written nothing. */
void segment_give_back(const char *path, const char *new_path);

/* Closes it, and gives back the space of all that was not synced, which a restart after a full disk will need. */
void segment_writer_abandon(SegmentWriter *segment);
