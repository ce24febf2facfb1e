#include "worker/artifacts/csv/table.h"

#include "common/error.h"
#include "worker/artifacts/csv/splitter.h"
#include "worker/artifacts/file/input_field.h"
#include "worker/artifacts/file/input_split.h"

CsvTable *csv_table_new(CsvPropertyGetter get, void *source, GError **error)
{
    g_autoptr(CsvTable) table = g_new0(CsvTable, 1);
    if (!csv_options_parse(get, source, &table->options, error))
        return NULL;
    input_init(&table->input, table->options.file, table->options.encoding);
    if (table->options.null)
        table->null = (BatchBytes){table->options.null, strlen(table->options.null)};
    return g_steal_pointer(&table);
}

void csv_table_free(CsvTable *table)
{
    csv_rows_clear(&table->rows);
    csv_layout_clear(&table->layout);
    input_clear(&table->input);
    csv_options_clear(&table->options);
    g_free(table);
}

static bool read_layout(CsvTable *table, GError **error)
{
    csv_layout_clear(&table->layout);
    return input_open(&table->input, error) && csv_layout_read(&table->layout, &table->options, &table->input, error);
}

bool csv_table_open(CsvTable *table, const BatchValue *range, const BatchValue *position, GError **error)
{
    if (!read_layout(table, error) || !input_resume(&table->input, table->layout.hash, range, position, error))
        return false;
    csv_rows_start(&table->rows, &table->input, &table->layout.dialect);
    /* Semicolons are the custom where the comma is the decimal separator, and there 1.234 is over a thousand. */
    char separator = table->options.decimal_separator;
    table->notation = (Notation){.decimal_separator = separator,
                                 .point_may_group = !separator && table->layout.dialect.delimiter[0] == ';'};
    return true;
}

bool csv_table_split(CsvTable *table, BatchSplit *split, Arena *arena, GError **error)
{
    return read_layout(table, error) &&
           input_split(&table->input, &(InputFormat){csv_skip_to, &table->layout.dialect, table->layout.hash}, split,
                       arena, error);
}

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

static inline __attribute__((always_inline)) bool convert_field(CsvTable *table, const Column *column, CsvField field,
                                                                BatchValue *value, GError **error)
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

static inline void set_place(CsvTable *table, const CsvRow *row, BatchItem *item)
{
    table->input.lent = true;
    item->file = table->options.file;
    item->line = (int64_t)row->line;
    item->raw = row->raw;
}

G_GNUC_NO_INLINE static BatchRead read_any_row(CsvTable *table, BatchValue *values, BatchItem *item, GError **error)
{
    const CsvLayout *layout = &table->layout;
    CsvRow row;
    BatchRead result;
    while ((result = csv_rows_next(&table->rows, &row, error)) == BATCH_READ_ITEM &&
           csv_row_may_be_blank(&table->rows, row.raw.data) && csv_row_is_blank(&row, table->options.header))
        table->input.blank_rows++;
    if (result != BATCH_READ_END && row.line)
        set_place(table, &row, item);
    if (result != BATCH_READ_ITEM)
        return result;
    if (!check_width(table, &row, error))
        return BATCH_READ_BAD;
    for (size_t i = 0; i < layout->columns->count; i++)
        if (!convert_field(table, &layout->columns->items[i], row.fields[layout->fields[i]], &values[i], error))
            return BATCH_READ_BAD;
    return BATCH_READ_ITEM;
}

BatchRead csv_table_read(CsvTable *table, BatchValue *values, BatchItem *item, GError **error)
{
    const CsvLayout *layout = &table->layout;
    CsvRow row;
    const uint32_t *bounds = layout->terminated ? NULL : csv_rows_next_plain(&table->rows, layout->width, &row);
    if (G_UNLIKELY(!bounds))
        return read_any_row(table, values, item, error);
    set_place(table, &row, item);
    const char *base = table->rows.base;
    const size_t *index = layout->fields;
    for (const Column *column = layout->columns->items, *end = column + layout->columns->count; column < end;
         column++, index++) {
        CsvField field = csv_plain_field(&table->rows, base + bounds[*index] + 1, base + bounds[*index + 1]);
        if (G_UNLIKELY(!convert_field(table, column, field, values++, error)))
            return BATCH_READ_BAD;
    }
    return BATCH_READ_ITEM;
}
