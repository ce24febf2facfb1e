/* fixedReader: the fixed-width format for the file reader. */
#include "worker/artifacts/file/reader.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/input/field.h"
#include "worker/artifacts/fixed/context.h"
#include "worker/artifacts/fixed/fields.h"
#include "worker/artifacts/fixed/records.h"

typedef struct {
    FieldRules rules;
    bool stored_bytes;
    uint64_t skip_lines;
    BatchBytes comment;        /* empty if there is none */
    const BatchSchema *fields; /* of all layouts */
} FixedFormat;

static void format_free(void *self)
{
    FixedFormat *format = self;
    layouts_clear(&format->rules.layouts);
    charset_clear(&format->rules.charset);
    g_free(format);
}

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    FixedFormat *format = self;
    FieldRules *rules = &format->rules;
    const char *encoding = input_file_encoding(input->file);
    top->fields = format->fields;
    if (format->stored_bytes && !charset_use(&rules->charset, encoding, error))
        return input_fail_at(input, 0, error);
    if (!input_pass_lines(input, format->skip_lines, error))
        return false;
    bool settled = format->stored_bytes || rules->layouts.unit_given || rules->layouts.encoder.converter;
    if (!settled && !records_look_trimmed(&rules->layouts, input, &settled, error))
        return false;
    rules->doubt_unit = !settled || (rules->layouts.record_length && !rules->layouts.in_bytes);
    return true;
}

static bool fail_on_prefix(const Layouts *layouts, GError **error)
{
    g_autofree char *prefixes = layouts_list_prefixes(layouts);
    return fail(
        error, "batch.data.parse",
        "the record begins with none of the layouts' prefixes: %s\nhint: Check the property \"encoding\", or add "
        "a layout for it.",
        prefixes);
}

/* Makes the item's raw text readable, for a reject, and gives what fields_read() needs. */
static bool decode_record(FixedFormat *format, Input *input, BatchItem *item, BatchBytes *record, GError **error)
{
    bool sound = charset_decode(&format->rules.charset, input, *record, &item->raw);
    if (format->rules.layouts.in_bytes)
        return true;
    *record = item->raw;
    return sound || input_fail_encoding(input, *record, error);
}

static bool is_comment(const FixedFormat *format, BatchBytes text)
{
    return G_UNLIKELY(format->comment.size > 0) && text.size >= format->comment.size &&
           memcmp(text.data, format->comment.data, format->comment.size) == 0;
}

static BatchRead read_record(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    FixedFormat *format = self;
    const Layouts *layouts = &format->rules.layouts;
    BatchBytes record;
    do {
        *item = (BatchItem){0};
        BatchRead result = records_next(layouts, input, item, error);
        record = item->raw;
        if (result != BATCH_READ_ITEM)
            return result;
        if (format->stored_bytes && !decode_record(format, input, item, &record, error))
            return BATCH_READ_BAD;
    } while (is_comment(format, item->raw));

    const Layout *layout = layouts_find(layouts, record, layouts->in_bytes);
    bool sound = layout ? fields_read(&format->rules, input, layout, record,
                                      batch_record(ctx, layout->columns.schema, &item->value), error)
                        : fail_on_prefix(layouts, error);
    return sound ? BATCH_READ_ITEM : BATCH_READ_BAD;
}

static bool skip_packed_lines_to(const void *self, Input *input, uint64_t offset, GError **error)
{
    return records_skip_to(&((const FixedFormat *)self)->rules.layouts, input, offset, error);
}

static const BatchSchema *all_fields(const Layouts *layouts)
{
    const BatchSchema *fields = layouts->layouts->columns.schema;
    for (const Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++)
        for (size_t i = 0; i < layout->columns.count; i++)
            if (batch_schema_find(fields, layout->columns.items[i].name) < 0)
                fields = batch_schema_with(fields, layout->columns.items[i].name);
    return fields;
}

static BatchBytes text_property(BatchContext *ctx, const char *name)
{
    const char *text = batch_property(ctx, name);
    return (BatchBytes){text, text ? strlen(text) : 0};
}

static bool has_packed_lines(const Layouts *layouts)
{
    return layouts->has_packed && !layouts->record_length;
}

static bool configure(FixedFormat *format, BatchContext *ctx)
{
    FieldRules *rules = &format->rules;
    const Layouts *layouts = &rules->layouts;
    if (!layouts_load(ctx, BATCH_SOURCE, &rules->layouts))
        return false;
    if (has_packed_lines(layouts) && batch_property_count(ctx, "skip-last-lines", 0) > 0)
        return batch_fail(ctx, "batch.config",
                          "skip-last-lines cannot tell line ends from packed digits\nhint: Give those lines a layout.");
    g_autoptr(GError) error = NULL;
    if (!field_decimal_separator(batch_property(ctx, "decimal-separator"), &rules->notation.decimal_separator, &error))
        return builtin_fail(ctx, error);
    rules->null = text_property(ctx, "null");
    rules->trim = batch_property_bool(ctx, "trim");
    rules->pad_short_lines = batch_property_bool(ctx, "pad-short-lines");
    format->stored_bytes = layouts->in_bytes || layouts->record_length || layouts->encoder.ebcdic;
    format->skip_lines = (uint64_t)batch_property_count(ctx, "skip-lines", 0);
    format->comment = text_property(ctx, "comment");
    format->fields = all_fields(layouts);
    return true;
}

static void *create(BatchContext *ctx)
{
    FixedFormat *format = g_new0(FixedFormat, 1);
    if (!configure(format, ctx)) {
        format_free(format);
        return NULL;
    }
    FileFormat file = {
        .self = format,
        .free = format_free,
        .top = read_top,
        .read = read_record,
        .skip_to = has_packed_lines(&format->rules.layouts) ? skip_packed_lines_to : NULL,
        .stored_bytes = format->stored_bytes,
        .record_length = format->rules.layouts.record_length,
    };
    return file_reader_new(ctx, &file);
}

const BatchArtifact fixed_reader = {
    .size = sizeof(BatchArtifact),
    .name = "fixedReader",
    .properties = fixed_reader_properties,
    .create = create,
    .destroy = file_reader_free,
    .reader = &file_reader,
};
