#include "worker/artifacts/file/output/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "worker/artifacts/file/disk.h"

/* Takes the descriptor, which may be -1. */
static bool take_file(SegmentWriter *segment, int fd, Segment start)
{
    if (fd < 0)
        return false;
    segment->watch = segment_watch_start(segment->path, start);
    return block_writer_open(&segment->writer, fd, start.length);
}

static bool resume_file(SegmentWriter *segment, Segment start)
{
    if (!take_file(segment, open(segment->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW), start))
        return false;
    segment_hasher_start(&segment->hasher, start, block_writer_rest(&segment->writer));
    errno = EIO;
    return segment_hasher_matches(&segment->hasher, start);
}

bool segment_writer_open(SegmentWriter *segment, const OutputPath *output, uint32_t partition, Segment start)
{
    segment->output = output;
    segment->path = output_path_segment(output, partition, start.attempt);
    segment->synced = MIN(segment->synced, start.length);
    if (start.length > 0)
        return resume_file(segment, start);
    segment_hasher_start(&segment->hasher, start, (BatchBytes){"", 0});
    return unlink(segment->path) == 0 || errno == ENOENT;
}

bool segment_writer_create_file(SegmentWriter *segment)
{
    segment->name_synced = false;
    return take_file(segment, output_path_create(segment->output, segment->path), (Segment){0});
}

bool segment_writer_add(SegmentWriter *segment, const char *data, size_t size)
{
    segment_hasher_add(&segment->hasher, data, size);
    return block_writer_add(&segment->writer, data, size);
}

static bool flush(SegmentWriter *segment)
{
    segment_watch_check_length(&segment->watch, segment->writer.file.fd, segment->synced);
    return block_writer_flush(&segment->writer);
}

bool segment_writer_sync(SegmentWriter *segment)
{
    BlockWriter *writer = &segment->writer;
    if (!segment_writer_has_file(segment) || (segment->synced == writer->length && segment->name_synced))
        return true;
    if (!flush(segment) || fdatasync(writer->file.fd) != 0)
        return false;
    if (!segment->name_synced && !disk_sync_folder(segment->output->folder))
        return false;
    segment->name_synced = true;
    segment->synced = writer->length;
    return true;
}

static void release(SegmentWriter *segment)
{
    segment_watch_end(&segment->watch);
    block_file_close(&segment->writer.file);
    hasher_clear(&segment->hasher.rest);
    g_clear_pointer(&segment->path, g_free);
}

/* This link says that the segment is taken, and outlives a seal. */
#define TAKEN_SUFFIX ".taken"

bool segment_take(const char *path, const char *new_path)
{
    g_autofree char *taken = g_strconcat(path, TAKEN_SUFFIX, NULL);
    return link(path, taken) == 0 && link(path, new_path) == 0;
}

void segment_give_back(const char *path, const char *new_path)
{
    g_autofree char *taken = g_strconcat(path, TAKEN_SUFFIX, NULL);
    unlink(new_path);
    unlink(taken);
}

bool segment_writer_close(SegmentWriter *segment)
{
    if (segment_writer_has_file(segment) && !flush(segment))
        return false;
    if (segment_watch_end(&segment->watch) && segment->synced == segment->writer.length)
        segment_mark(segment->writer.file.fd, segment_writer_result(segment));
    release(segment);
    return true;
}

void segment_writer_abandon(SegmentWriter *segment)
{
    bool has_file = segment_writer_has_file(segment);
    block_file_close(&segment->writer.file);
    if (has_file && segment->synced == 0)
        unlink(segment->path);
    else if (has_file && truncate(segment->path, (off_t)segment->synced) != 0)
        g_debug("%s keeps its unsynced end until it is discarded", segment->path);
    release(segment);
}
