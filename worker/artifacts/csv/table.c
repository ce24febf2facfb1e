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

G_GNUC_NO_INLINE static bool check_width(const CsvTable *table, const CsvRow *row, GError **error)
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

static inline bool convert_row(CsvTable *table, const CsvRow *row, BatchValue *values, GError **error)
{
    const Column *columns = table->layout.columns->items;
    const size_t *fields = table->layout.fields, count = table->layout.columns->count;
    for (size_t i = 0; i < count; i++) {
        const CsvField *field = &row->fields[fields[i]];
        bool read = true;
        /* Quotes keep the marker as text, where there can be text. */
        if (G_UNLIKELY(is_null(table, field)) && !(field->quoted && columns[i].type == BATCH_TEXT))
            values[i] = (BatchValue){0};
        else if (G_UNLIKELY(field->escaped))
            read = field_parse(&columns[i], &table->notation, csv_field_text(&table->rows, field), &values[i], error);
        else
            read = field_read(&columns[i], &table->notation, (BatchBytes){field->data, field->size}, &values[i], error);
        if (G_UNLIKELY(!read))
            return false;
    }
    return true;
}

/* Most rows show in their first byte that they are not blank. */
static inline bool is_blank(const CsvTable *table, const CsvRow *row)
{
    bool may_be = row->count == 0 || row->fields[0].size == 0 || (uint8_t)*row->raw.data <= ' ' ||
                  (uint8_t)*row->raw.data == 0xc2;
    return G_UNLIKELY(may_be) && csv_row_is_blank(row, table->options.header);
}

BatchRead csv_table_read(CsvTable *table, BatchValue *values, BatchItem *item, GError **error)
{
    CsvRow row;
    BatchRead result;
    while ((result = csv_rows_next(&table->rows, &row, error)) == BATCH_READ_ITEM && is_blank(table, &row))
        table->input.blank_rows++;
    if (G_UNLIKELY(result == BATCH_READ_END || row.line == 0))
        return result;
    table->input.lent = true;
    item->file = table->options.file;
    item->line = (int64_t)row.line;
    item->raw = row.raw;
    if (G_UNLIKELY(result != BATCH_READ_ITEM))
        return result;
    if (G_UNLIKELY(row.count != table->layout.width || table->layout.terminated) && !check_width(table, &row, error))
        return BATCH_READ_BAD;
    return convert_row(table, &row, values, error) ? BATCH_READ_ITEM : BATCH_READ_BAD;
}
