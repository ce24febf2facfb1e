/* fixedWriter: the fixed-width format for the staged output. */
#include "common/text.h"
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/file/output/row.h"
#include "worker/artifacts/fixed/context.h"
#include "worker/artifacts/fixed/line.h"

/* What the writer keeps for each layout. */
typedef struct {
    RowMaker rows;
    const BatchSchema *schema; /* of the last record that was tried for it */
    int first_field;           /* the index of its first column in that, or -1 */
} LayoutWriter;

typedef struct {
    BatchContext *ctx;
    Layouts layouts;
    LayoutWriter *writers;
    const char *header_line;
    GString *line_end; /* encoded */
    BatchValue written;
} FixedFormat;

static void format_free(void *self)
{
    FixedFormat *format = self;
    for (size_t i = 0; format->writers && i < format->layouts.count; i++)
        row_maker_clear(&format->writers[i].rows);
    g_free(format->writers);
    layouts_clear(&format->layouts);
    g_string_free(format->line_end, true);
    g_free(format);
}

static inline void end_line(const FixedFormat *format, GString *bytes)
{
    const GString *line_end = format->line_end;
    char *out = text_reserve(bytes, line_end->len);
    for (size_t i = 0; i < line_end->len; i++)
        out[i] = line_end->str[i];
    bytes->len += line_end->len;
}

static bool append_header(void *self, const BatchSchema *fields, GString *bytes, GError **error)
{
    FixedFormat *format = self;
    if (!format->header_line)
        return true;
    if (!fixed_append_text(&format->layouts, format->header_line, bytes, error))
        return false;
    end_line(format, bytes);
    return true;
}

/* NULL if the item has no field for the layout's first column. */
static const BatchValue *first_value(LayoutWriter *writer, const char *name, const BatchValue *item)
{
    if (item->type == BATCH_LIST)
        return item->length > 0 ? item->as.many.values : NULL;
    if (item->type != BATCH_RECORD)
        return batch_lookup(item, name);
    if (writer->schema != item->as.many.schema) {
        writer->schema = item->as.many.schema;
        writer->first_field = batch_schema_find(writer->schema, name);
    }
    return writer->first_field < 0 ? NULL : &item->as.many.values[writer->first_field];
}

static bool gives_prefix(const Layout *layout, const BatchValue *value)
{
    if (value->type == BATCH_INT)
        return g_ascii_isdigit(*layout->prefix) && g_ascii_strtoll(layout->prefix, NULL, 10) == value->as.integer;
    size_t size = strlen(layout->prefix);
    return value->type == BATCH_TEXT && value->length >= size && memcmp(value->as.text, layout->prefix, size) == 0;
}

static const Layout *choose_layout(FixedFormat *format, const BatchValue *item, GError **error)
{
    const Layouts *layouts = &format->layouts;
    for (size_t i = 0; i < layouts->count; i++) {
        const Layout *layout = &layouts->layouts[i];
        if (!*layout->prefix)
            return layout;
        const BatchValue *value = first_value(&format->writers[i], layout->columns.items->name, item);
        if (value && gives_prefix(layout, value))
            return layout;
    }
    g_autofree char *prefixes = layouts_list_prefixes(layouts);
    fail(error, "batch.data.value", "the item's field \"%s\" holds none of the layouts' prefixes: %s",
         layouts->layouts->columns.items->name, prefixes);
    return NULL;
}

static bool append_record(void *self, const BatchSchema *fields, const BatchValue *item, GString *bytes, GError **error)
{
    FixedFormat *format = self;
    const Layout *layout = choose_layout(format, item, error);
    if (!layout)
        return false;
    RowMaker *rows = &format->writers[layout - format->layouts.layouts].rows;
    size_t start = bytes->len;
    Row row;
    if (!row_maker_make(rows, layout->columns.schema, item, &row, error) ||
        !fixed_append_fields(&format->layouts, layout, row.values, bytes, error))
        return false;
    row_maker_log_missing(rows, format->ctx, "fixedWriter");
    if (*format->layouts.layouts->prefix &&
        layouts_find(&format->layouts, (BatchBytes){bytes->str + start, bytes->len - start}, true) != layout)
        return fail(error, "batch.data.value", "the record would not begin as those of its layout do, and no other's");
    end_line(format, bytes);
    format->written.as.many.schema = layout->columns.schema;
    format->written.as.many.values = (BatchValue *)row.values;
    return true;
}

static bool prepare_layouts(FixedFormat *format, GError **error)
{
    Layouts *layouts = &format->layouts;
    format->writers = g_new0(LayoutWriter, layouts->count);
    for (size_t i = 0; i < layouts->count; i++)
        if (!row_maker_borrow(&format->writers[i].rows, &layouts->layouts[i].columns, error))
            return false;
    return output_encode(&layouts->encoder, format->line_end, 0, NULL) ||
           fail(error, "batch.config", "the line-end is outside the encoding");
}

/* Gives the line end, or NULL if it fails. */
static const char *configure(FixedFormat *format, BatchContext *ctx)
{
    const char *line_end = output_line_end(ctx);
    if (!line_end || !layouts_load(ctx, BATCH_TARGET, &format->layouts))
        return NULL;
    line_end = format->layouts.record_length ? "" : line_end;
    g_string_assign(format->line_end, line_end);
    format->header_line = batch_property(ctx, "header-line");
    batch_declare(ctx, BATCH_TARGET, "unit", format->layouts.in_bytes ? "bytes" : "characters");
    g_autoptr(GError) error = NULL;
    return prepare_layouts(format, &error) || builtin_fail(ctx, error) ? line_end : NULL;
}

static void *create(BatchContext *ctx)
{
    FixedFormat *format = g_new(FixedFormat, 1);
    *format = (FixedFormat){.ctx = ctx, .line_end = g_string_new(NULL), .written.type = BATCH_RECORD};
    const char *line_end = configure(format, ctx);
    if (!line_end) {
        format_free(format);
        return NULL;
    }
    OutputFormat output = {
        .self = format,
        .free = format_free,
        .record = append_record,
        .head = append_header,
        .spreads_groups = true,
        .encodes_itself = true,
        .line_end = line_end,
        .written = &format->written,
        .record_length = format->layouts.record_length,
    };
    return staged_output_new(ctx, &output);
}

const BatchArtifact fixed_writer = {
    .size = sizeof(BatchArtifact),
    .name = "fixedWriter",
    .properties = fixed_writer_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_writer,
    .staged = &staged_output_staging,
};
