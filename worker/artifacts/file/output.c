#include "worker/artifacts/file/output.h"

#include <string.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/output_encoder.h"
#include "worker/artifacts/file/output_publish.h"
#include "worker/artifacts/file/output_row.h"
#include "worker/artifacts/file/output_segment.h"

typedef struct {
    OutputFormat format;
    OutputPath path;
    OutputEncoder encoder;
    OutputFrame frame;
    GString *chunk; /* the bytes of the items in hand */

    /* From open to close. */
    OutputPosition position; /* without this attempt's own segment */
    GString *packed;         /* that position */
    SegmentWriter segment;

    /* After a failed write or sync nobody knows what the disk holds, and a second sync would claim success. So this
     * error answers every later call. */
    GError *broken;
} StagedOutput;

static bool append_head(StagedOutput *output, const BatchSchema *fields, GString *bytes, GError **error)
{
    const OutputFormat *format = &output->format;
    output_encoder_begin(&output->encoder, format->wants_bom, bytes);
    size_t start = bytes->len;
    if ((!format->head || format->head(format->self, fields, bytes, error)) &&
        output_encode(&output->encoder, bytes, start, error))
        return true;
    g_prefix_error(error, "in the header, ");
    return false;
}

static bool check_name(const char *file, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(file, -1);
    if (g_str_has_suffix(lower, ".gz") || g_str_has_suffix(lower, ".zst"))
        return fail(error, "batch.config",
                    "cannot write \"%s\": compressed output is not supported\n"
                    "hint: Write a plain file, and compress it afterwards.",
                    file);
    return true;
}

static bool configure(StagedOutput *output, BatchContext *ctx, GError **error)
{
    const char *file = batch_property(ctx, "file"), *encoding = batch_property(ctx, "encoding");
    if (!check_name(file, error) || !output_encoder_init(&output->encoder, encoding, error))
        return false;
    output_path_init(&output->path, file, batch_attempt(ctx)->step_key);
    batch_declare(ctx, BATCH_OUTPUT_FILE, "file", output->path.real);
    if (encoding) {
        g_autofree char *upper = g_ascii_strup(encoding, -1);
        batch_declare(ctx, BATCH_TARGET, "encoding", upper);
    }
    return append_head(output, NULL, output->frame.empty_head, error) &&
           output_encode(&output->encoder, output->frame.separator, 0, error) &&
           output_encode(&output->encoder, output->frame.tail, 0, error);
}

void *staged_output_new(BatchContext *ctx, const OutputFormat *format)
{
    StagedOutput *output = g_new(StagedOutput, 1);
    *output = (StagedOutput){
        .format = *format,
        .frame = {g_string_new(NULL), g_string_new(format->separator), g_string_new(format->tail)},
        .chunk = g_string_new(NULL),
        .packed = g_string_new(NULL),
    };
    g_autoptr(GError) error = NULL;
    if (configure(output, ctx, &error))
        return output;
    batch_fail(ctx, "batch.config", "%s", error->message);
    staged_output_free(output);
    return NULL;
}

void staged_output_free(void *self)
{
    StagedOutput *output = self;
    segment_writer_abandon(&output->segment);
    output_position_clear(&output->position);
    output_encoder_clear(&output->encoder);
    output_path_clear(&output->path);
    GString *strings[] = {output->frame.empty_head, output->frame.separator, output->frame.tail, output->chunk,
                          output->packed};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_free(strings[i], true);
    if (output->format.free)
        output->format.free(output->format.self);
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

static bool open_output(void *self, BatchContext *ctx, const BatchValue *position)
{
    StagedOutput *output = self;
    const BatchAttempt *attempt = batch_attempt(ctx);
    if (!is_usable(output, ctx))
        return false;
    g_autoptr(GError) error = NULL;
    output_position_clear(&output->position);
    if (!output_position_unpack(position, &output->position, &error) || !output_path_prepare(&output->path, &error))
        return builtin_fail(ctx, error);
    output->position.partition = attempt->partition;
    Segment own = take_own_segment(&output->position, attempt->id);
    output_position_pack(&output->position, output->packed);
    return segment_writer_open(&output->segment, &output->path, attempt->partition, own) || break_down(output, ctx);
}

static bool has_records(const StagedOutput *output)
{
    return output->segment.hasher.segment.length > 0 || output->position.segments->len > 0;
}

static inline bool append_record(StagedOutput *output, const BatchValue *item, GError **error)
{
    size_t start = output->chunk->len;
    return output->format.record(output->format.self, output->position.fields, item, output->chunk, error) &&
           (!output->encoder.converter || output_encode(&output->encoder, output->chunk, start, error));
}

/* Only an item that is written settles the fields: nothing reads them until there are records. */
static bool append_first_record(StagedOutput *output, const BatchValue *item, GError **error)
{
    OutputPosition *position = &output->position;
    position->fields = output->format.follows_first_item ? output_row_fields(item) : NULL;
    if (!append_head(output, position->fields, output->chunk, error))
        return false;
    position->head_size = output->chunk->len;
    output_position_pack(position, output->packed);
    return append_record(output, item, error);
}

static inline bool append_later_record(StagedOutput *output, const BatchValue *item, GError **error)
{
    const GString *separator = output->frame.separator;
    if (separator->len > 0)
        g_string_append_len(output->chunk, separator->str, (gssize)separator->len);
    return append_record(output, item, error);
}

static bool format_chunk(StagedOutput *output, BatchContext *ctx, const BatchItem *items, size_t count)
{
    GError *error = NULL;
    bool begun = has_records(output);
    output->chunk->len = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = output->chunk->len;
        if (begun ? append_later_record(output, &items[i].value, &error)
                  : append_first_record(output, &items[i].value, &error)) {
            begun = true;
            continue;
        }
        g_string_truncate(output->chunk, start);
        builtin_fail(ctx, error);
        g_clear_error(&error);
        if (!batch_refuse(ctx, i))
            return false;
    }
    return true;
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

bool staged_output_write(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    StagedOutput *output = self;
    if (!is_usable(output, ctx) || !format_chunk(output, ctx, items, count))
        return false;
    if (output->chunk->len == 0)
        return true;
    if (!segment_writer_has_file(&output->segment) && !create_segment(output, ctx))
        return false;
    return segment_writer_add(&output->segment, output->chunk->str, output->chunk->len) || break_down(output, ctx);
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    StagedOutput *output = self;
    if (!is_usable(output, ctx))
        return false;
    *position = has_records(output) ? output_position_value(output->packed, segment_writer_result(&output->segment))
                                    : (BatchValue){0};
    return true;
}

static bool sync_output(void *self, BatchContext *ctx)
{
    StagedOutput *output = self;
    return is_usable(output, ctx) && (segment_writer_sync(&output->segment) || break_down(output, ctx));
}

static bool close_output(void *self, BatchContext *ctx)
{
    StagedOutput *output = self;
    return segment_writer_close(&output->segment) || break_down(output, ctx);
}

static bool publish_output(void *self, BatchContext *ctx, BatchPiece *pieces, size_t count)
{
    const StagedOutput *output = self;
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

const BatchStaged staged_output_staging = {
    .sync = sync_output, .publish = publish_output, .seal = seal_output, .discard = discard_output};
