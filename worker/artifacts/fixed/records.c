#include "worker/artifacts/fixed/records.h"

#include "common/error.h"

enum { LINE_END_ROOM = 2, SAMPLE_SIZE = 64 * 1024 };

static bool is_blank(const Input *input, BatchBytes record)
{
    for (size_t i = 0; i < record.size; i++)
        if (record.data[i] != input->line_ends.space)
            return record.size == 1 && record.data[i] == DOS_END_OF_FILE;
    return true;
}

/* Whether it is only what an editor or a transfer adds to a file. */
static bool is_file_end(const Input *input, BatchBytes rest)
{
    for (size_t i = 0; i < rest.size; i++)
        if (!input_ends_line(input, rest.data[i]) && rest.data[i] != DOS_END_OF_FILE)
            return false;
    return true;
}

/* Where the last packed field ends. */
static size_t packed_reach(const Layout *layout)
{
    size_t reach = 0;
    for (size_t i = 0, offset = 0; i < layout->columns.count; i++) {
        offset += layout->widths[i];
        reach = layout->columns.items[i].storage == STORED_PACKED ? offset : reach;
    }
    return reach;
}

/* Takes a line that ends after its packed fields and no later than its layout. Any other is no sound record, or has
 * spaces to spare, and ends at its first line end. */
static BatchRead next_packed_line(const Layouts *layouts, Input *input, BatchItem *item, GError **error)
{
    size_t widest = 0;
    for (size_t i = 0; i < layouts->count; i++)
        widest = MAX(widest, layouts->layouts[i].width);
    if (!input_want(input, widest + LINE_END_ROOM, error))
        return BATCH_READ_FAILED;
    const char *start = input->next;
    size_t left = (size_t)(input->end - start);
    const Layout *layout =
        left > 0 && *start != '\n' && *start != '\r' ? layouts_find(layouts, (BatchBytes){start, left}, true) : NULL;
    for (size_t size = layout ? packed_reach(layout) : 0; layout && size <= MIN(left, layout->width); size++) {
        if (size < left && !input_ends_line(input, start[size]))
            continue;
        *item = (BatchItem){.line = (int64_t)input->line++, .raw = {start, size}};
        bool pair = size + 1 < left && start[size] == '\r' && start[size + 1] != '\r' &&
                    input_ends_line(input, start[size + 1]);
        input->next += MIN(left, size + 1 + pair);
        return BATCH_READ_ITEM;
    }
    return input_next_line(input, item, error);
}

static BatchRead next_filled_packed_line(const Layouts *layouts, Input *input, BatchItem *item, GError **error)
{
    BatchRead result;
    while ((result = next_packed_line(layouts, input, item, error)) == BATCH_READ_ITEM && is_blank(input, item->raw)) {
        input->blank_rows++;
        *item = (BatchItem){0};
    }
    return result;
}

/* A line end among the fields means that every record from here on would be read askew. */
static BatchRead check_alignment(const Layouts *layouts, const Input *input, BatchBytes record, GError **error)
{
    const Layout *layout = layouts_find(layouts, record, true);
    if (layouts->has_packed || !(input_ends_line(input, *record.data) ||
                                 (layout && memchr(record.data, input->line_ends.feed, layout->width))))
        return BATCH_READ_ITEM;
    fail(error, "batch.data.parse",
         "the record holds a line end\nhint: Leave out the property \"record-length\" for a file of lines.");
    return BATCH_READ_FAILED;
}

static BatchRead next_of_record_length(const Layouts *layouts, Input *input, BatchItem *item, GError **error)
{
    BatchRead result = input_next_filled_line(input, item, error);
    if (result == BATCH_READ_ITEM)
        return check_alignment(layouts, input, item->raw, error);
    if (result != BATCH_READ_BAD || !is_file_end(input, item->raw))
        return result;
    g_clear_error(error);
    *item = (BatchItem){0};
    return BATCH_READ_END;
}

BatchRead records_next(const Layouts *layouts, Input *input, BatchItem *item, GError **error)
{
    if (layouts->record_length)
        return next_of_record_length(layouts, input, item, error);
    BatchRead result = layouts->has_packed ? next_filled_packed_line(layouts, input, item, error)
                                           : input_next_filled_line(input, item, error);
    BatchBytes *raw = &item->raw;
    if (G_UNLIKELY(input->next == input->end) && result == BATCH_READ_ITEM && raw->data + raw->size == input->end)
        raw->size -= raw->data[raw->size - 1] == DOS_END_OF_FILE;
    return result;
}

bool records_skip_to(const Layouts *layouts, Input *input, uint64_t offset, GError **error)
{
    BatchRead result = BATCH_READ_ITEM;
    while (input_place(input).offset < offset && result == BATCH_READ_ITEM)
        result = next_packed_line(layouts, input, &(BatchItem){0}, error);
    return result != BATCH_READ_FAILED;
}

bool records_look_trimmed(const Layouts *layouts, Input *input, bool *trimmed, GError **error)
{
    *trimmed = false;
    if (!input_want(input, SAMPLE_SIZE, error))
        return false;
    const char *start = input->next, *end = start + MIN((size_t)(input->end - start), SAMPLE_SIZE);
    for (const char *at = start; at < end && !*trimmed; at++) {
        if (!is_line_end(*at))
            continue;
        BatchBytes line = {start, (size_t)(at - start)};
        const Layout *layout = layouts_find(layouts, line, false);
        *trimmed = layout && line.size < layout->width && !is_blank(input, line);
        start = at + 1;
    }
    return true;
}
