#include "worker/artifacts/file/output.h"

#include <string.h>

#include "common/fault_point.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/encoding.h"
#include "worker/artifacts/file/output/chunk.h"
#include "worker/artifacts/file/output/fields.h"
#include "worker/artifacts/file/output/publish.h"

bool output_has_suffix(const char *file, const char *suffix)
{
    size_t stem = compression_stem(file), size = strlen(suffix);
    return stem >= size && g_ascii_strncasecmp(file + stem - size, suffix, size) == 0;
}

const char *output_line_end(BatchContext *ctx)
{
    static const struct {
        const char *name, *text;
    } ends[] = {{"LF", "\n"}, {"CRLF", "\r\n"}, {"NL", NEXT_LINE}};
    const char *name = batch_property(ctx, "line-end");
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (g_ascii_strcasecmp(name, ends[i].name) == 0) {
            batch_declare(ctx, BATCH_TARGET, "line-end", ends[i].name);
            return ends[i].text;
        }
    }
    batch_fail(ctx, "batch.config", "line-end \"%s\" is not known\nhint: It is LF, CRLF or NL.", name);
    return NULL;
}

static void declare(const StagedOutput *output, BatchContext *ctx)
{
    const char *encoding = batch_property(ctx, "encoding");
    batch_declare(ctx, BATCH_OUTPUT_FILE, "file", output->path.real);
    if (encoding) {
        g_autofree char *upper = g_ascii_strup(encoding, -1);
        batch_declare(ctx, BATCH_TARGET, "encoding", upper);
    }
}

void *staged_output_new(BatchContext *ctx, const OutputFormat *format)
{
    StagedOutput *output = g_new(StagedOutput, 1);
    *output = (StagedOutput){.chunk = g_string_new(NULL), .packed = g_string_new(NULL)};
    g_autoptr(GError) error = NULL;
    if (!output_frame_init(&output->frame, ctx, format, &error)) {
        batch_fail(ctx, "batch.config", "%s", error->message);
        staged_output_free(output);
        return NULL;
    }
    if (output->frame.compressor)
        output->parcels = parcel_writer_new(&output->segment, output->frame.compressor);
    output_path_init(&output->path, batch_property(ctx, "file"), batch_attempt(ctx)->step_key);
    declare(output, ctx);
    return output;
}

void staged_output_free(void *self)
{
    StagedOutput *output = self;
    segment_writer_abandon(&output->segment);
    parcel_writer_free(output->parcels);
    output_position_clear(&output->position);
    output_path_clear(&output->path);
    output_frame_clear(&output->frame);
    g_string_free(output->chunk, true);
    g_string_free(output->packed, true);
    g_bytes_unref(output->inherited);
    g_clear_error(&output->broken);
    g_free(output);
}

static bool is_usable(const StagedOutput *output, BatchContext *ctx)
{
    return !output->broken || builtin_fail(ctx, output->broken);
}

/* Takes its cause from errno. Always returns false. */
static bool break_down(StagedOutput *output, BatchContext *ctx)
{
    output_path_fail(&output->path, &output->broken);
    segment_writer_abandon(&output->segment);
    return builtin_fail(ctx, output->broken);
}

/* A retry goes on in the segment that its attempt has begun. */
static Segment take_own_segment(OutputPosition *position, uint64_t attempt)
{
    GArray *segments = position->segments;
    if (segments->len == 0 || g_array_index(segments, Segment, segments->len - 1).attempt != attempt)
        return (Segment){.attempt = attempt};
    Segment own = g_array_index(segments, Segment, segments->len - 1);
    g_array_set_size(segments, segments->len - 1);
    return own;
}

static BatchBytes room_for_tally(const Trailer *trailer)
{
    return (BatchBytes){.size = trailer ? trailer_tally_size(trailer) : 0};
}

static bool load_position(StagedOutput *output, const BatchValue *saved, GError **error)
{
    OutputPosition *position = &output->position;
    const Trailer *trailer = output->frame.trailer;
    output_position_clear(position);
    output->tally = (Tally){0};
    if (!output_position_unpack(saved, position, error) ||
        (trailer && position->segments->len > 0 && !trailer_add_tally(trailer, position->tally, &output->tally, error)))
        return false;
    position->tally = room_for_tally(trailer);
    return true;
}

/* Only a file that begins with the output's first record is worth going on in. */
static bool can_follow(const StagedOutput *output, const OutputPosition *before)
{
    return !output->parcels && before->segments->len == 1 && (before->partition == 0 || before->follows);
}

/* The same segment under this attempt's name, with nothing counted. */
static GBytes *inherit(const StagedOutput *output, const BatchAttempt *attempt, OutputPosition *before)
{
    Segment segment = g_array_index(before->segments, Segment, 0);
    const Trailer *trailer = output->frame.trailer;
    before->partition = attempt->partition;
    before->follows = segment.attempt;
    before->tally = room_for_tally(trailer);
    g_array_set_size(before->segments, 0);
    GString *packed = g_string_new(NULL);
    output_position_pack(before, packed);
    if (trailer)
        trailer_save_tally(trailer, &(Tally){0}, output_position_tally_room(packed));
    segment.attempt = attempt->id;
    output_position_value(packed, segment);
    return g_string_free_to_bytes(packed);
}

/* Where the file is damaged or taken, or cannot be linked, the partition has one of its own as usual. */
static bool follow_output(void *self, BatchContext *ctx, const BatchValue *position)
{
    StagedOutput *output = self;
    const BatchAttempt *attempt = batch_attempt(ctx);
    g_auto(OutputPosition) before = {0};
    if (!output_position_unpack(position, &before, NULL) || !can_follow(output, &before))
        return true;
    Segment segment = g_array_index(before.segments, Segment, 0);
    g_autofree char *theirs = output_path_segment(&output->path, before.partition, segment.attempt);
    g_autofree char *ours = output_path_segment(&output->path, attempt->partition, attempt->id);
    if (!segment_is_untouched(theirs, segment) || !segment_take(theirs, ours))
        return true;
    FAULT_POINT("follow.taken");
    if (!batch_confirm(ctx)) {
        segment_give_back(theirs, ours);
        return false;
    }
    output->segment.synced = segment.length;
    output->inherited = inherit(output, attempt, &before);
    return true;
}

static bool open_output(void *self, BatchContext *ctx, const BatchValue *position)
{
    StagedOutput *output = self;
    const BatchAttempt *attempt = batch_attempt(ctx);
    if (!is_usable(output, ctx))
        return false;
    BatchValue start = *position;
    if (start.type == BATCH_NULL && output->inherited)
        start = batch_bytes(g_bytes_get_data(output->inherited, NULL), g_bytes_get_size(output->inherited));
    g_autoptr(GError) error = NULL;
    if (!load_position(output, &start, &error) || !output_path_prepare(&output->path, &error))
        return builtin_fail(ctx, error);
    output->position.partition = attempt->partition;
    bool may_guess = output->frame.format.follows_first_item && attempt->partition > 0;
    output->settled_fields = output->position.follows ? output->position.fields
                             : may_guess              ? output_fields_load(&output->path, attempt->generation)
                                                      : NULL;
    Segment own = take_own_segment(&output->position, attempt->id);
    output_position_pack(&output->position, output->packed);
    return ((!output->parcels || parcel_writer_rewind(output->parcels, &own)) &&
            segment_writer_open(&output->segment, &output->path, attempt->partition, own)) ||
           break_down(output, ctx);
}

/* Without the confirmation, an attempt that wakes after its step has ended would leave a file that nobody discards. */
static bool create_segment(StagedOutput *output, BatchContext *ctx)
{
    if (!segment_writer_create_file(&output->segment))
        return break_down(output, ctx);
    if (batch_confirm(ctx))
        return true;
    fail(&output->broken, "batch.io", "another attempt has taken over \"%s\"", output->path.given);
    segment_writer_abandon(&output->segment);
    return false;
}

static bool store_chunk(StagedOutput *output, size_t head_size)
{
    const GString *chunk = output->chunk;
    if (!output->parcels)
        return segment_writer_add(&output->segment, chunk->str, chunk->len);
    return (head_size == 0 || parcel_writer_add_head(output->parcels, chunk->str, head_size)) &&
           parcel_writer_add(output->parcels, chunk->str + head_size, chunk->len - head_size);
}

bool staged_output_write(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    StagedOutput *output = self;
    if (!is_usable(output, ctx) || !output_chunk_format(output, ctx, items, count))
        return false;
    if (output->chunk->len == 0)
        return true;
    size_t head_size = has_records(output) ? 0 : output->position.head_size;
    if (!segment_writer_has_file(&output->segment) && !create_segment(output, ctx))
        return false;
    return store_chunk(output, head_size) || break_down(output, ctx);
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    StagedOutput *output = self;
    if (!is_usable(output, ctx))
        return false;
    if (output->frame.trailer)
        trailer_save_tally(output->frame.trailer, &output->tally, output_position_tally_room(output->packed));
    Segment own = output->parcels ? parcel_writer_mark(output->parcels) : segment_writer_result(&output->segment);
    *position = has_records(output) ? output_position_value(output->packed, own) : (BatchValue){0};
    return true;
}

static bool flush_parcels(StagedOutput *output)
{
    return !output->parcels || !segment_writer_has_file(&output->segment) || parcel_writer_flush(output->parcels);
}

static bool sync_output(void *self, BatchContext *ctx)
{
    StagedOutput *output = self;
    return is_usable(output, ctx) &&
           ((flush_parcels(output) && segment_writer_sync(&output->segment)) || break_down(output, ctx));
}

static bool close_output(void *self, BatchContext *ctx)
{
    StagedOutput *output = self;
    return (flush_parcels(output) && segment_writer_close(&output->segment)) || break_down(output, ctx);
}

static bool publish_output(void *self, BatchContext *ctx, BatchPiece *pieces, size_t count)
{
    StagedOutput *output = self;
    return output_publish(ctx, &output->path, &output->frame, pieces, count);
}

static bool seal_output(void *self, BatchContext *ctx)
{
    const StagedOutput *output = self;
    return output_remove_hidden(ctx, &output->path, HIDDEN_TEMPORARY);
}

static bool discard_output(void *self, BatchContext *ctx)
{
    const StagedOutput *output = self;
    return output_remove_hidden(ctx, &output->path, HIDDEN_ALL);
}

const BatchWriter staged_output_writer = {
    .open = open_output, .write = staged_output_write, .position = give_position, .close = close_output};

const BatchWriter staged_output_listener = {.open = open_output, .position = give_position, .close = close_output};

const BatchStaged staged_output_staging = {.sync = sync_output,
                                           .publish = publish_output,
                                           .seal = seal_output,
                                           .discard = discard_output,
                                           .follow = follow_output};
