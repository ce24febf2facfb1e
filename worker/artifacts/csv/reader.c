/* csvReader: a delimited file's rows as typed records. */
#include "worker/artifacts/file/reader.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/csv/records.h"
#include "worker/artifacts/csv/splitter.h"

static void table_free(void *self)
{
    CsvTable *table = self;
    csv_rows_clear(&table->rows);
    csv_layout_clear(&table->layout);
    csv_options_clear(&table->options);
    g_free(table);
}

/* An error page, or a file that was cut off in its first line, must not pass for a closing line with no rows above it.
 */
static bool check_header_among_last_lines(const CsvOptions *options, const Input *cut, GError **error)
{
    Input whole = {.reading = cut->reading};
    whole.reading.skip_last_lines = 0;
    CsvLayout layout = {0};
    bool found = input_open(&whole, cut->name, error) && csv_layout_read(&layout, options, &whole, error);
    csv_layout_clear(&layout);
    input_clear(&whole);
    return found;
}

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    CsvTable *table = self;
    CsvLayout *layout = &table->layout;
    csv_layout_clear(layout);
    if (!csv_layout_read(layout, &table->options, input, error))
        return false;
    bool lacks_header = table->options.header && table->options.columns.count && !layout->header_line;
    if (lacks_header && input->reading.skip_last_lines && !check_header_among_last_lines(&table->options, input, error))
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
                                              .read = csv_read_record,
                                              .read_many = csv_read_records,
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
