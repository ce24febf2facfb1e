/* csvWriter: the CSV format for the staged output. */
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/csv/line.h"
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/file/output/row.h"

typedef struct {
    BatchContext *ctx;
    CsvStyle style;
    RowMaker rows;
    bool header;
} CsvFormat;

static void format_free(void *self)
{
    CsvFormat *format = self;
    row_maker_clear(&format->rows);
    g_free(format);
}

static bool append_header(void *self, const BatchSchema *first_fields, GString *text, GError **error)
{
    const CsvFormat *format = self;
    const BatchSchema *fields = first_fields ? first_fields : format->rows.columns.schema;
    if (!format->header || !fields || fields->count == 0)
        return true;
    g_auto(Arena) arena = {0};
    BatchValue *names = ARENA_NEW(&arena, BatchValue, fields->count);
    for (size_t i = 0; i < fields->count; i++)
        names[i] = value_of_string(fields->names[i]);
    size_t sound = csv_append_line(&format->style, names, fields->count, text);
    return sound == fields->count || fail(error, "batch.data.value", "the name of column %zu is not UTF-8", sound + 1);
}

static bool append_record(void *self, const BatchSchema *first_fields, const BatchValue *item, GString *text,
                          GError **error)
{
    CsvFormat *format = self;
    const BatchSchema *fields = first_fields ? first_fields : format->rows.columns.schema;
    Row row;
    if (!row_maker_make(&format->rows, fields, item, &row, error))
        return false;
    row_maker_log_missing(&format->rows, format->ctx, "csvWriter");
    size_t sound = csv_append_line(&format->style, row.values, row.count, text);
    if (sound == row.count)
        return true;
    if (sound < fields->count)
        return fail(error, "batch.data.value", "column \"%s\": the text is not UTF-8", fields->names[sound]);
    return fail(error, "batch.data.value", "column %zu: the text is not UTF-8", sound + 1);
}

static size_t append_records(void *self, const BatchSchema *first_fields, const BatchItem *items, size_t count,
                             GString *text)
{
    const CsvFormat *format = self;
    const BatchSchema *fields = first_fields ? first_fields : format->rows.columns.schema;
    return fields ? csv_append_records(&format->style, fields, items, count, text) : 0;
}

static void declare(BatchContext *ctx, const CsvFormat *format)
{
    const Columns *columns = &format->rows.columns;
    g_autofree char *described = columns->count > 0 ? columns_describe(columns) : NULL;
    batch_declare(ctx, BATCH_TARGET, "columns", described ? described : "");
    batch_declare(ctx, BATCH_TARGET, "header", format->header ? "true" : "false");
    batch_declare(ctx, BATCH_TARGET, "delimiter", format->style.delimiter);
    batch_declare(ctx, BATCH_TARGET, "dialect", format->style.excel ? "excel" : "plain");
}

static void *create(BatchContext *ctx)
{
    CsvFormat *format = g_new0(CsvFormat, 1);
    format->ctx = ctx;
    format->header = batch_property_bool(ctx, "header");
    g_autoptr(GError) error = NULL;
    if (!csv_style_init(&format->style, batch_property(ctx, "delimiter"), batch_property(ctx, "dialect"), &error) ||
        !row_maker_init(&format->rows, batch_property(ctx, "columns"), &error)) {
        builtin_fail(ctx, error);
        format_free(format);
        return NULL;
    }
    declare(ctx, format);
    OutputFormat output = {
        .self = format,
        .free = format_free,
        .record = append_record,
        .records = format->rows.typed ? NULL : append_records,
        .head = append_header,
        .follows_first_item = format->rows.columns.count == 0,
        .line_end = format->style.excel ? "\r\n" : "\n",
        .spreads_groups = true,
        .wants_bom = format->style.excel,
    };
    return staged_output_new(ctx, &output);
}

const BatchArtifact csv_writer = {
    .size = sizeof(BatchArtifact),
    .name = "csvWriter",
    .properties = csv_writer_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_writer,
    .staged = &staged_output_staging,
};
