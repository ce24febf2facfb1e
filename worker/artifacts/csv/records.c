#include "worker/artifacts/csv/records.h"

#include "common/error.h"
#include "worker/artifacts/file/input/field.h"

static bool check_width(const CsvTable *table, const CsvRow *row, GError **error)
{
    const CsvLayout *layout = &table->layout;
    if (csv_layout_fits(layout, row))
        return true;
    size_t found = row->count - (row->count == layout->width);
    const char *hint = "";
    if (found > layout->width)
        hint =
            layout->width == 1 && !table->options.columns.count
                ? "\nhint: If there are title lines above the header, set the property \"skip-lines\" or \"columns\"."
                : "\nhint: A field that holds the delimiter must be in quotes.";
    return fail(error, "batch.data.parse", "expected %zu field%s, found %zu%s", layout->width,
                layout->width == 1 ? "" : "s", found, hint);
}

static inline bool is_null(const CsvTable *table, const CsvField *field)
{
    return table->null.data && field->size == table->null.size &&
           memcmp(field->data, table->null.data, field->size) == 0;
}

static bool convert_field(CsvTable *table, const Column *column, CsvField field, BatchValue *value, GError **error)
{
    /* Quotes keep the marker as text, where there can be text. */
    if (G_UNLIKELY(is_null(table, &field)) && !(field.quoted && column->type == BATCH_TEXT)) {
        *value = (BatchValue){0};
        return true;
    }
    if (field.escaped)
        return field_parse(column, &table->notation, csv_field_text(&table->rows, &field), value, error);
    return field_read(column, &table->notation, (BatchBytes){field.data, field.size}, value, error);
}

G_GNUC_NO_INLINE static BatchRead read_any_row(CsvTable *table, BatchValue *values, BatchItem *item, GError **error)
{
    const CsvLayout *layout = &table->layout;
    CsvRow row;
    BatchRead result;
    while ((result = csv_rows_next(&table->rows, &row, error)) == BATCH_READ_ITEM &&
           csv_may_be_blank(row.raw.data, layout->dialect.delimiter[0]) &&
           csv_row_is_blank(&row, table->options.header))
        table->rows.input->blank_rows++;
    if (result != BATCH_READ_END && row.line) {
        item->line = (int64_t)row.line;
        item->raw = row.raw;
    }
    if (result != BATCH_READ_ITEM)
        return result;
    if (!check_width(table, &row, error))
        return BATCH_READ_BAD;
    for (size_t i = 0; i < layout->columns->count; i++)
        if (!convert_field(table, &layout->columns->items[i], row.fields[layout->fields[i]], &values[i], error))
            return BATCH_READ_BAD;
    return BATCH_READ_ITEM;
}

G_GNUC_NO_INLINE static bool convert_plain_field(CsvTable *table, const Column *column, BatchBytes bare,
                                                 BatchValue *value)
{
    return convert_field(table, column, csv_plain_field(table->rows.quote, bare.data, bare.data + bare.size), value,
                         NULL);
}

/* Plain rows that follow one another. They are converted a column at a time, which asks each column's type only once.
 */
typedef struct {
    const char *base;
    int quote;
    const uint32_t *separators;
    size_t width; /* in separators */
    const BatchItem *items;
    BatchValue *values;
    size_t room; /* in values */
} Run;

/* Converts one column of the first `count` rows, and returns how many it could. `type` is a constant: the column's, or
 * null for the general way. So is `first`, for the row's first field. */
INLINE size_t convert_column(CsvTable *table, Run run, size_t index, BatchType type, bool first, size_t count)
{
    const Column *column = &table->layout.columns->items[index];
    const Notation notation = table->notation;
    const uint32_t *end = run.separators + table->layout.fields[index];
    BatchValue *value = run.values + index;
    for (size_t row = 0; row < count; row++, end += run.width, value += run.room) {
        const char *start = first ? run.items[row].raw.data : run.base + end[-1] + 1;
        BatchBytes bare = {start, (size_t)(run.base + *end - start)};
        if (type == BATCH_TEXT) {
            CsvField field = csv_plain_field(run.quote, start, start + bare.size);
            *value = batch_text(field.data, field.size);
        } else if (G_UNLIKELY(!field_read_quickly(type, &notation, bare, value)) &&
                   !convert_plain_field(table, column, bare, value)) {
            return row;
        }
    }
    return count;
}

INLINE size_t convert_typed_column(CsvTable *table, Run run, size_t index, bool first, size_t count)
{
    switch (table->null.data ? BATCH_NULL : table->layout.columns->items[index].type) {
    case BATCH_TEXT:
        return convert_column(table, run, index, BATCH_TEXT, first, count);
    case BATCH_INT:
        return convert_column(table, run, index, BATCH_INT, first, count);
    case BATCH_DECIMAL:
        return convert_column(table, run, index, BATCH_DECIMAL, first, count);
    default:
        return convert_column(table, run, index, BATCH_NULL, first, count);
    }
}

INLINE size_t convert_run(CsvTable *table, Run run, size_t count)
{
    for (size_t i = 0; i < table->layout.columns->count; i++)
        count = table->layout.fields[i] == 0 ? convert_typed_column(table, run, i, true, count)
                                             : convert_typed_column(table, run, i, false, count);
    return count;
}

FOR_NEWER_PROCESSORS static size_t convert_run_newer(CsvTable *table, const Run *run, size_t count)
{
    return convert_run(table, *run, count);
}

/* A row with a bad field ends the run, and is read again by itself, for its error. */
static size_t read_run(CsvTable *table, BatchContext *ctx, BatchItem *items, size_t count)
{
    const CsvLayout *layout = &table->layout;
    CsvRows *rows = &table->rows;
    if (layout->terminated || (count = csv_rows_peek_plain(rows, layout->width, items, count)) == 0)
        return 0;
    Run run = {rows->base, rows->quote, rows->ahead.separators, layout->width, .items = items};
    run.values = batch_records(ctx, layout->columns->schema, items, count);
    run.room = items->value.length + items->value.spare;
    size_t sound = processor_is_newer() ? convert_run_newer(table, &run, count) : convert_run(table, run, count);
    table->sound_rows = sound < count ? 0 : table->sound_rows + count;
    if (sound > 0)
        csv_rows_pass_plain(rows, layout->width, sound);
    return sound;
}

/* A run fits the processor's cache. Work past a bad field is wasted, so runs start short after one. */
size_t csv_read_records(void *self, BatchContext *ctx, BatchItem *items, size_t count)
{
    enum { FIELDS_IN_RUN = 1024 };
    CsvTable *table = self;
    size_t done = 0, longest = FIELDS_IN_RUN / MAX(table->layout.width, 1) + 1;
    for (size_t wanted = 0, got = 0; got == wanted && done < count; done += got) {
        wanted = MIN(count - done, MIN(table->sound_rows + 1, longest));
        got = read_run(table, ctx, items + done, wanted);
    }
    return done;
}

BatchRead csv_read_record(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    CsvTable *table = self;
    if (read_run(table, ctx, item, 1))
        return BATCH_READ_ITEM;
    *item = (BatchItem){0};
    return read_any_row(table, batch_record(ctx, table->layout.columns->schema, &item->value), item, error);
}
