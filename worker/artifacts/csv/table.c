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

static inline bool convert_row(CsvTable *table, const CsvField *row, BatchValue *values, GError **error)
{
    const Column *columns = table->layout.columns->items;
    const size_t *fields = table->layout.fields, count = table->layout.columns->count;
    for (size_t i = 0; i < count; i++) {
        const CsvField *field = &row[fields[i]];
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
static inline bool may_be_blank(const CsvRow *row)
{
    const uint8_t first = *row->raw.data, no_break_space = 0xc2;
    return first <= ' ' || first == no_break_space || row->fields[0].size == 0;
}

static inline void set_place(CsvTable *table, const CsvRow *row, BatchItem *item)
{
    table->input.lent = true;
    item->file = table->options.file;
    item->line = (int64_t)row->line;
    item->raw = row->raw;
}

/* Finds the next row that has the layout's fields, starting with `row` if it has any. */
G_GNUC_NO_INLINE static BatchRead find_row(CsvTable *table, CsvRow row, BatchItem *item, GError **error)
{
    BatchRead result = row.count ? BATCH_READ_ITEM : csv_rows_next(&table->rows, &row, error);
    while (result == BATCH_READ_ITEM && may_be_blank(&row) && csv_row_is_blank(&row, table->options.header)) {
        table->input.blank_rows++;
        result = csv_rows_next(&table->rows, &row, error);
    }
    if (result != BATCH_READ_END && row.line)
        set_place(table, &row, item);
    return result != BATCH_READ_ITEM || check_width(table, &row, error) ? result : BATCH_READ_BAD;
}

BatchRead csv_table_read(CsvTable *table, BatchValue *values, BatchItem *item, GError **error)
{
    CsvRow row = {0};
    if (G_LIKELY(csv_rows_next_plain(&table->rows, &row) && row.count == table->layout.width &&
                 !table->layout.terminated && !may_be_blank(&row))) {
        set_place(table, &row, item);
    } else {
        BatchRead result = find_row(table, row, item, error);
        if (result != BATCH_READ_ITEM)
            return result;
    }
    return convert_row(table, table->rows.fields, values, error) ? BATCH_READ_ITEM : BATCH_READ_BAD;
}
