/* csvReader: a delimited file's rows as typed records. */
#include "worker/artifacts/file/reader.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/csv/layout.h"
#include "worker/artifacts/csv/splitter.h"
#include "worker/artifacts/file/input/field.h"

typedef struct {
    CsvOptions options;
    CsvLayout layout; /* of the open file */
    CsvRows rows;
    Notation notation;
    BatchBytes null;
} CsvTable;

static void table_free(void *self)
{
    CsvTable *table = self;
    csv_rows_clear(&table->rows);
    csv_layout_clear(&table->layout);
    csv_options_clear(&table->options);
    g_free(table);
}

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    CsvTable *table = self;
    CsvLayout *layout = &table->layout;
    csv_layout_clear(layout);
    if (!csv_layout_read(layout, &table->options, input, error))
        return false;
    top->layout = layout->hash;
    top->fields = layout->columns->count ? layout->columns->schema : NULL;
    if (layout->title_rows)
        top->remark =
            g_strdup_printf("passed over %" G_GUINT64_FORMAT " row%s above the header in line %" G_GUINT64_FORMAT,
                            layout->title_rows, layout->title_rows == 1 ? "" : "s", layout->header_line);
    /* Semicolons are the custom where the comma is the decimal separator, and there 1.234 is over a thousand. */
    char separator = table->options.decimal_separator;
    table->notation = (Notation){.decimal_separator = separator,
                                 .point_may_group = !separator && layout->dialect.delimiter[0] == ';'};
    return true;
}

static void start(void *self, Input *input)
{
    CsvTable *table = self;
    csv_rows_start(&table->rows, input, &table->layout.dialect);
}

static bool skip_to(const void *self, Input *input, uint64_t offset, GError **error)
{
    const CsvTable *table = self;
    return csv_skip_to(&table->layout.dialect, input, offset, error);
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

static inline void set_place(const CsvRow *row, BatchItem *item)
{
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
        table->rows.input->blank_rows++;
    if (result != BATCH_READ_END && row.line)
        set_place(&row, item);
    if (result != BATCH_READ_ITEM)
        return result;
    if (!check_width(table, &row, error))
        return BATCH_READ_BAD;
    for (size_t i = 0; i < layout->columns->count; i++)
        if (!convert_field(table, &layout->columns->items[i], row.fields[layout->fields[i]], &values[i], error))
            return BATCH_READ_BAD;
    return BATCH_READ_ITEM;
}

static BatchRead read_row(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    CsvTable *table = self;
    const CsvLayout *layout = &table->layout;
    BatchValue *values = batch_record(ctx, layout->columns->schema, &item->value);
    CsvRow row;
    const uint32_t *bounds = layout->terminated ? NULL : csv_rows_next_plain(&table->rows, layout->width, &row);
    if (G_UNLIKELY(!bounds))
        return read_any_row(table, values, item, error);
    set_place(&row, item);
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

static void *create(BatchContext *ctx)
{
    CsvTable *table = g_new0(CsvTable, 1);
    g_autoptr(GError) error = NULL;
    if (!csv_options_parse(ctx, &table->options, &error)) {
        table_free(table);
        builtin_fail(ctx, error);
        return NULL;
    }
    if (table->options.null)
        table->null = (BatchBytes){table->options.null, strlen(table->options.null)};
    return file_reader_new(ctx, &(FileFormat){.self = table,
                                              .free = table_free,
                                              .columns = &table->options.columns,
                                              .top = read_top,
                                              .start = start,
                                              .read = read_row,
                                              .skip_to = skip_to,
                                              .blank = table->options.header ? ",;|" : NULL});
}

const BatchArtifact csv_reader = {
    .size = sizeof(BatchArtifact),
    .name = "csvReader",
    .properties = csv_reader_properties,
    .create = create,
    .destroy = file_reader_free,
    .reader = &file_reader,
};
