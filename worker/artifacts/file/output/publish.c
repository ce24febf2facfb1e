#include "worker/artifacts/file/output/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/fault_point.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/file/output/blocks.h"
#include "worker/artifacts/file/output/fields.h"
#include "worker/artifacts/file/output/parcels.h"
#include "worker/artifacts/file/output/segment.h"

/* Removing a large file mostly waits for the disk, or for the file server, so several are removed at once. */
enum { REMOVERS = 8 };

typedef struct {
    const OutputPath *path;
    OutputFrame *frame;
    BatchPiece *pieces;
    OutputPosition *positions; /* of the pieces */
    size_t count;
    size_t first;    /* the first piece with records, or `count` */
    size_t opening;  /* the piece whose segment holds those, and all up to its own */
    GString *ending; /* the trailer and the tail */
    GString *stored; /* of a compressed output: some of its own bytes */
    TextCheck text;  /* and all its text so far */

    char *temporary;
    BlockWriter writer;
    const Segment *adopted; /* the segment that the temporary file is a link to, or NULL */
    size_t damaged;
} Join;

static void join_clear(Join *join)
{
    block_file_close(&join->writer.file);
    if (join->temporary)
        unlink(join->temporary);
    g_free(join->temporary);
    for (size_t i = 0; i < join->count; i++)
        output_position_clear(&join->positions[i]);
    g_free(join->positions);
    g_string_free(join->ending, true);
    g_string_free(join->stored, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Join, join_clear)

static bool follows_on(const OutputPosition *before, const OutputPosition *position)
{
    return before->segments->len == 1 && g_array_index(before->segments, Segment, 0).attempt == position->follows;
}

static bool read_positions(Join *join, GError **error)
{
    join->positions = g_new0(OutputPosition, join->count);
    join->first = join->count;
    for (size_t i = 0; i < join->count; i++) {
        OutputPosition *position = &join->positions[i];
        if (!output_position_unpack(&join->pieces[i].position, position, error))
            return false;
        if (position->segments->len > 0)
            join->first = MIN(join->first, i);
    }
    join->opening = join->first;
    while (join->opening + 1 < join->count &&
           follows_on(&join->positions[join->opening], &join->positions[join->opening + 1]))
        join->opening++;
    return true;
}

/* Has each partition that followed other fields than the first item's computed again, with the right ones. */
static bool agree_on_fields(Join *join, BatchContext *ctx)
{
    const BatchSchema *fields = join->first < join->count ? join->positions[join->first].fields : NULL;
    bool agreed = true;
    for (size_t i = join->first; i < join->count; i++) {
        const OutputPosition *position = &join->positions[i];
        join->pieces[i].damaged = position->segments->len > 0 && (position->incomplete || position->fields != fields);
        agreed &= !join->pieces[i].damaged;
    }
    if (agreed || !batch_confirm(ctx))
        return agreed;
    g_autoptr(GError) error = NULL;
    if (!output_fields_save(join->path, batch_attempt(ctx)->generation, fields, &error))
        return builtin_fail(ctx, error);
    return batch_fail(ctx, "batch.config",
                      "the items for \"%s\" differ in their fields, and the first item's are the columns\n"
                      "hint: List the fields in the writer's \"columns\" property.",
                      join->path->given);
}

static bool make_ending(Join *join, GError **error)
{
    const Trailer *trailer = join->frame->trailer;
    Tally tally = {0};
    for (size_t i = join->first; trailer && i < join->count; i++)
        if (join->positions[i].segments->len > 0 &&
            !trailer_add_tally(trailer, join->positions[i].tally, &tally, error))
            return false;
    return output_frame_end(join->frame, &tally, join->ending, error);
}

/* The first segment becomes the output, and the rest are appended to it, which saves writing its bytes again. */
static bool adopt_first_segment(Join *join)
{
    if (join->frame->compressor || join->first == join->count || !join->pieces[join->opening].settled)
        return false;
    const OutputPosition *position = &join->positions[join->opening];
    const Segment *segment = &g_array_index(position->segments, Segment, 0);
    g_autofree char *path = output_path_segment(join->path, position->partition, segment->attempt);
    if (!segment_take(path, join->temporary))
        return false;
    join->adopted = segment;
    return true;
}

static bool make_temporary(Join *join, uint64_t attempt, GError **error)
{
    join->temporary = output_path_temporary(join->path, attempt);
    if (adopt_first_segment(join))
        return true;
    int fd = output_path_create(join->path, join->temporary);
    return (fd >= 0 && block_writer_open(&join->writer, fd, 0)) || output_path_fail(join->path, error);
}

/* Once a piece is damaged nothing will be published, and the rest are only verified. */
static bool append(Join *join, const char *data, size_t size, GError **error)
{
    return join->damaged > 0 || block_writer_add(&join->writer, data, size) || output_path_fail(join->path, error);
}

static bool append_stored(Join *join, GError **error)
{
    size_t size = join->stored->len;
    join->stored->len = 0;
    return append(join, join->stored->str, size, error);
}

/* For text that no segment holds. A compressed file with no text at all still needs one piece. */
static bool append_string(Join *join, const GString *text, GError **error)
{
    Compressor *compressor = join->frame->compressor;
    if (!compressor)
        return append(join, text->str, text->len, error);
    if (text->len > 0 || join->text.size == 0)
        text_check_extend(&join->text, compressor_piece(compressor, (BatchBytes){text->str, text->len}, join->stored));
    return append_stored(join, error);
}

typedef struct {
    BlockReader reader;
    SegmentHasher hasher;
} SegmentScan;

static void segment_scan_clear(SegmentScan *scan)
{
    block_file_close(&scan->reader.file);
    hasher_clear(&scan->hasher.rest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegmentScan, segment_scan_clear)

/* Computing a segment again mends its loss, but not a lack of permission or memory. */
static bool is_damage(const char *path, GError **error)
{
    return errno == ENOENT || errno == ENODATA || errno == EIO || fail_errno(error, "cannot read \"%s\"", path);
}

/* Verifies the segment, and appends all but its first `skip` bytes. Damage is not an error, but leaves `sound` false.
 */
static bool copy_segment(Join *join, const char *path, Segment segment, uint64_t skip, bool *sound, GError **error)
{
    *sound = false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return is_damage(path, error);
    g_auto(SegmentScan) scan = {0};
    block_reader_open(&scan.reader, fd, segment.length);
    segment_hasher_start(&scan.hasher, (Segment){0}, (BatchBytes){"", 0});
    for (BatchBytes block; scan.hasher.segment.length < segment.length;) {
        if (!block_reader_next(&scan.reader, &block))
            return is_damage(path, error);
        segment_hasher_add(&scan.hasher, block.data, block.size);
        size_t skipped = MIN(skip, block.size);
        skip -= skipped;
        if (!append(join, block.data + skipped, block.size - skipped, error))
            return false;
    }
    *sound = segment_hasher_matches(&scan.hasher, segment);
    return true;
}

/* The same for a compressed output, whose lengths are those of the text. */
static bool copy_parcels(Join *join, const char *path, Segment segment, uint64_t skip, bool *sound, GError **error)
{
    *sound = false;
    FILE *file = fopen(path, "re");
    if (!file)
        return is_damage(path, error);
    g_auto(ParcelReader) reader = {0};
    parcel_reader_open(&reader, file, segment.attempt);
    while (reader.length < segment.length) {
        BatchBytes piece;
        TextCheck check;
        if (!parcel_reader_next(&reader, &piece, &check))
            return is_damage(path, error);
        if (reader.length <= skip)
            continue;
        text_check_extend(&join->text, check);
        if (!append(join, piece.data, piece.size, error))
            return false;
    }
    *sound = reader.length == segment.length;
    return true;
}

static bool open_adopted(Join *join, GError **error)
{
    int fd = open(join->temporary, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return (fd >= 0 && block_writer_open(&join->writer, fd, join->adopted->length)) ||
           output_path_fail(join->path, error);
}

static bool join_piece(Join *join, size_t index, GError **error)
{
    FAULT_POINT("join.piece");
    const OutputPosition *position = &join->positions[index];
    bool later = index != join->opening;
    bool sound = !position->follows || (!later && index != join->first); /* else it holds another's records */
    if (later && position->segments->len > 0 && !append_string(join, join->frame->separator, error))
        return false;
    for (size_t i = 0; sound && i < position->segments->len; i++) {
        const Segment *segment = &g_array_index(position->segments, Segment, i);
        bool in_place = join->adopted && !later && i == 0;
        uint64_t skip = in_place ? segment->length : later && i == 0 ? position->head_size : 0;
        g_autofree char *path = output_path_segment(join->path, position->partition, segment->attempt);
        bool trusted = in_place && segment_is_untouched(path, *segment);
        if (!trusted &&
            !(join->frame->compressor ? copy_parcels : copy_segment)(join, path, *segment, skip, &sound, error))
            return false;
        if (in_place && sound && !open_adopted(join, error))
            return false;
    }
    for (size_t i = later ? index : join->first; !sound && i <= index; i++, join->damaged++)
        join->pieces[i].damaged = true;
    return true;
}

static bool join_pieces(Join *join, GError **error)
{
    if (join->first == join->count && !append_string(join, join->frame->empty_head, error))
        return false;
    for (size_t i = join->opening; i < join->count; i++)
        if (!join_piece(join, i, error))
            return false;
    if (join->damaged > 0)
        return fail(
            error, "batch.io",
            "the hidden files that hold the output \"%s\" are missing or damaged, for %zu of %zu partitions\n"
            "hint: All workers of a step must share the folder \"%s\", and nothing else may change those files.",
            join->path->given, join->damaged, join->count, join->path->folder);
    return append_string(join, join->ending, error);
}

static bool join_compressed(Join *join, GError **error)
{
    compressor_begin(join->frame->compressor, join->stored);
    if (!append_stored(join, error) || !join_pieces(join, error))
        return false;
    compressor_end(join->frame->compressor, join->text, join->stored);
    return append_stored(join, error);
}

static bool complete_temporary(Join *join, GError **error)
{
    BlockWriter *writer = &join->writer;
    (void)futimens(writer->file.fd, NULL); /* an adopted segment has a mark there */
    return (block_writer_flush(writer) && output_path_inherit(join->path, writer->file.fd) &&
            fsync(writer->file.fd) == 0) ||
           output_path_fail(join->path, error);
}

/* After a failure, what was appended to an adopted segment would only take up the room that the next try needs. */
static void shrink_adopted(Join *join)
{
    bool extended = join->adopted && join->writer.file.open;
    block_file_close(&join->writer.file);
    if (extended && truncate(join->temporary, (off_t)join->adopted->length) != 0)
        g_debug("%s stays long until it is discarded", join->temporary);
}

/* Whether the output already is these segments end to end, as a file of rejects is. A Redis that was restored from a
 * backup may ask for it again after they were discarded, and beside a table's rows they cannot be computed again. */
static bool is_published(const Join *join)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(join->path->real, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0, offset = 0;
    for (size_t i = join->opening; i < join->count; i++) {
        const GArray *segments = join->positions[i].segments;
        for (size_t n = 0; n < segments->len; n++) {
            Segment segment = g_array_index(segments, Segment, n);
            if (segment.length > size - offset)
                return false;
            g_auto(SegmentScan) scan = {0};
            segment_hasher_start(&scan.hasher, (Segment){0}, (BatchBytes){"", 0});
            segment_hasher_add(&scan.hasher, g_mapped_file_get_contents(file) + offset, segment.length);
            if (!segment_hasher_matches(&scan.hasher, segment))
                return false;
            offset += segment.length;
        }
    }
    return offset == size && join->ending->len == 0;
}

static bool write_output(Join *join, GError **error)
{
    if (!(join->frame->compressor ? join_compressed : join_pieces)(join, error) || !complete_temporary(join, error)) {
        shrink_adopted(join);
        return false;
    }
    FAULT_POINT("rename.before");
    bool renamed = rename(join->temporary, join->path->real) == 0;
    FAULT_POINT("rename.after");
    return (renamed && disk_sync_folder(join->path->folder)) || output_path_fail(join->path, error);
}

static void remove_file(void *path, void *failure)
{
    if (unlink(path) != 0 && errno != ENOENT)
        g_atomic_int_set((int *)failure, errno);
}

/* The list must be older than the confirmation. Then it can't name a file of a later attempt, however long this one is
 * frozen before it removes them. */
static bool confirm_and_remove(BatchContext *ctx, const OutputPath *output, const GPtrArray *paths)
{
    FAULT_POINT("hidden.listed");
    if (!batch_confirm(ctx))
        return false;
    FAULT_POINT("hidden.confirmed");
    int failure = 0;
    GThreadPool *removers = g_thread_pool_new(remove_file, &failure, REMOVERS, false, NULL);
    FOR_EACH (char, path, paths)
        g_thread_pool_push(removers, path, NULL);
    g_thread_pool_free(removers, false, true);
    return failure == 0 || batch_fail(ctx, "batch.io", "cannot remove the files \"%s/%s*\": %s", output->folder,
                                      output->prefix, g_strerror(failure));
}

bool output_publish(BatchContext *ctx, const OutputPath *path, OutputFrame *frame, BatchPiece *pieces, size_t count)
{
    g_autoptr(GError) error = NULL;
    g_auto(Join) join = {.path = path,
                         .frame = frame,
                         .pieces = pieces,
                         .count = count,
                         .ending = g_string_new(NULL),
                         .stored = g_string_new(NULL)};
    if (!read_positions(&join, &error) || !output_path_prepare(path, &error))
        return builtin_fail(ctx, error);
    if (!agree_on_fields(&join, ctx))
        return false;
    if (!make_ending(&join, &error))
        return builtin_fail(ctx, error);
    /* An earlier publisher whose temporary file is gone has nothing to rename. Those of other steps count too: when
     * such a step ended, there may have been no worker to seal it. */
    g_autoptr(GPtrArray) earlier = output_path_list(path, HIDDEN_RIVALS, &error);
    if (!earlier || !make_temporary(&join, batch_attempt(ctx)->id, &error))
        return builtin_fail(ctx, error);
    return confirm_and_remove(ctx, path, earlier) &&
           (write_output(&join, &error) || (join.damaged > 0 && is_published(&join)) || builtin_fail(ctx, error));
}

bool output_remove_hidden(BatchContext *ctx, const OutputPath *path, HiddenKind kind)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = output_path_list(path, kind, &error);
    if (!paths)
        return builtin_fail(ctx, error);
    return paths->len == 0 || confirm_and_remove(ctx, path, paths);
}
