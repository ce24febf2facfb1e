#include "worker/artifacts/file/output/chunk.h"

#include <string.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/encoding.h"
#include "worker/artifacts/file/output/row.h"

/* A format neither quotes nor refuses that character, unless its own lines end with it. */
static bool check_next_line(const OutputFormat *format, const GString *text, size_t start, GError **error)
{
    return format->encodes_itself || g_strcmp0(format->line_end, NEXT_LINE) == 0 ||
           !memmem(text->str + start, text->len - start, NEXT_LINE, strlen(NEXT_LINE)) ||
           fail(error, "batch.data.value", "the text holds U+0085, which ends a line in EBCDIC");
}

static inline bool append_record(StagedOutput *output, const BatchValue *item, GError **error)
{
    OutputFrame *frame = &output->frame;
    size_t start = output->chunk->len;
    return frame->format.record(frame->format.self, output->position.fields, item, output->chunk, error) &&
           (!frame->encoder.ebcdic || check_next_line(&frame->format, output->chunk, start, error)) &&
           output_frame_encode(frame, output->chunk, start, error) &&
           (!frame->trailer ||
            trailer_count(frame->trailer, frame->format.written ? frame->format.written : item, &output->tally, error));
}

/* Only an item that is written settles the fields: nothing reads them until there are records. */
static bool append_first_record(StagedOutput *output, const BatchValue *item, GError **error)
{
    OutputPosition *position = &output->position;
    if (output->frame.format.follows_first_item)
        position->fields = output->settled_fields ? output->settled_fields : output_row_fields(item);
    if (!output_frame_head(&output->frame, position->fields, output->chunk, error))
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

static bool is_group(const StagedOutput *output, const BatchValue *item)
{
    return item->type == BATCH_LIST && output->frame.format.spreads_groups && output_row_is_group(item);
}

static bool append_group(StagedOutput *output, const BatchValue *group, bool begun, GError **error)
{
    const BatchValue *rows = group->as.many.values;
    Tally before = output->tally;
    bool appended = (begun ? append_later_record : append_first_record)(output, rows, error);
    for (size_t i = 1; appended && i < group->length; i++)
        appended = append_later_record(output, &rows[i], error);
    if (!appended)
        output->tally = before;
    return appended;
}

static inline bool append_item(StagedOutput *output, const BatchValue *item, bool begun, GError **error)
{
    if (G_UNLIKELY(is_group(output, item)))
        return append_group(output, item, begun, error);
    return begun ? append_later_record(output, item, error) : append_first_record(output, item, error);
}

static bool has_fields(const StagedOutput *output, const BatchValue *item, const BatchSchema *fields)
{
    Row rows = is_group(output, item) ? (Row){item->as.many.values, item->length} : (Row){item, 1};
    for (size_t i = 0; i < rows.count; i++)
        if (output_row_fields(&rows.values[i]) != fields)
            return false;
    return true;
}

/* An item that doesn't fit this partition's first may well fit the first of all. Only the join can tell. */
static bool leave_to_join(StagedOutput *output, const BatchValue *item)
{
    OutputPosition *position = &output->position;
    if (position->partition == 0 || !position->fields || position->fields == output->settled_fields ||
        has_fields(output, item, position->fields))
        return false;
    position->incomplete = true;
    output_position_pack(position, output->packed);
    return true;
}

/* Takes the error. An overflow of a sum is no item's fault: to skip the one that met it would make the file depend on
 * the partitions. */
static bool refuse(StagedOutput *output, BatchContext *ctx, size_t index, GError *error)
{
    builtin_fail(ctx, error);
    if (g_str_equal(error_class(error), "batch.limit")) {
        output->broken = error;
        return false;
    }
    g_error_free(error);
    return batch_refuse(ctx, index);
}

static bool takes_records_as_they_are(const OutputFrame *frame)
{
    return frame->format.records && !frame->encoder.converter && !frame->trailer && frame->separator->len == 0;
}

static bool format_chunk(StagedOutput *output, BatchContext *ctx, const BatchItem *items, size_t count)
{
    GError *error = NULL;
    const OutputFormat *format = &output->frame.format;
    bool begun = has_records(output), in_runs = takes_records_as_they_are(&output->frame);
    output->chunk->len = 0;
    for (size_t i = 0; i < count; i++) {
        if (begun && in_runs)
            i += format->records(format->self, output->position.fields, items + i, count - i, output->chunk);
        if (i == count)
            break;
        size_t start = output->chunk->len;
        if (append_item(output, &items[i].value, begun, &error)) {
            begun = true;
            continue;
        }
        g_string_truncate(output->chunk, start);
        if (begun && leave_to_join(output, &items[i].value))
            g_clear_error(&error);
        else if (!refuse(output, ctx, i, g_steal_pointer(&error)))
            return false;
    }
    return true;
}

/* A chunk that fails as a whole may be skipped as a whole, and then must not count. */
static bool format_counted_chunk(StagedOutput *output, BatchContext *ctx, const BatchItem *items, size_t count)
{
    Tally before = output->tally;
    if (format_chunk(output, ctx, items, count))
        return true;
    output->tally = before;
    return false;
}

bool output_chunk_format(StagedOutput *output, BatchContext *ctx, const BatchItem *items, size_t count)
{
    return (output->frame.trailer ? format_counted_chunk : format_chunk)(output, ctx, items, count);
}
