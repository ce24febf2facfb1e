/* jsonWriter: the JSON format for the staged output. Records and short values are written here, for speed, just as
 * json_append() writes all else. */
#include "common/digits.h"
#include "common/json.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/named_output.h"
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/file/output_text.h"

/* What a short value, its quotes and what follows may overwrite. */
enum { VALUE_ROOM = SCALAR_TEXT_ROOM + 8 };

typedef struct {
    NamedOutput named;
    bool is_array;
} JsonFormat;

static void format_free(void *self)
{
    named_output_clear(&((JsonFormat *)self)->named);
    g_free(self);
}

static void make_label(GString *label, const char *name)
{
    BatchValue key = value_of_string(name);
    json_append(label, &key, false);
    g_string_append_c(label, ':');
}

static inline char *write_short_text(const char *data, size_t size, char *out)
{
    if (size > 0) {
        Window window = window_load(data, size);
        if (window_between(window, 0, ' ' - 1) | window_between(window, '"', '"') |
                window_between(window, '\\', '\\') ||
            (window_non_ascii(window) && !window_is_common_utf8(window)))
            return NULL;
        window_store(window, out + 1);
    }
    out[0] = out[size + 1] = '"';
    return out + size + 2;
}

/* Writes the values that most files consist of, within VALUE_ROOM. Returns the end, or NULL for any other value. */
static inline char *write_short(const BatchValue *value, char *out)
{
    if (is_short_decimal(value))
        return digits_format_short((uint32_t)value->as.decimal.low, value->scale, out);
    if (value->type == BATCH_TEXT)
        return value->length <= WINDOW_SIZE ? write_short_text(value->as.text, value->length, out) : NULL;
    if (is_short_int(value))
        return digits_format_short((uint32_t)value->as.integer, 0, out);
    if (value->type == BATCH_INT || value->type == BATCH_DECIMAL || value->type == BATCH_BOOL)
        return scalar_format(value, out);
    if (value->type != BATCH_DATE && value->type != BATCH_TIMESTAMP)
        return NULL;
    char *end = scalar_format(value, out + 1);
    *out = *end = '"';
    return end + 1;
}

static bool append_value(NamedOutput *named, const BatchValue *value, GString *text, GError **error);

static bool append_object(NamedOutput *named, const BatchValue *record, GString *text, GError **error)
{
    const Label *labels = named_output_labels(named, record->as.many.schema);
    if (!labels)
        return fail(error, "batch.data.value", "the name of a field is not UTF-8");
    g_string_append_c(text, '{');
    for (size_t i = 0; i < record->length; i++) {
        const BatchValue *value = &record->as.many.values[i];
        char *out = label_write(labels[i], text_reserve(text, labels[i].size + VALUE_ROOM));
        char *end = write_short(value, out);
        if (!end) {
            text->len = (size_t)(out - text->str);
            if (!append_value(named, value, text, error)) {
                g_prefix_error(error, "column \"%s\": ", record->as.many.schema->names[i]);
                return false;
            }
            end = text_reserve(text, 1);
        }
        *end = ',';
        text->len = (size_t)(end + 1 - text->str);
    }
    text->len -= record->length > 0;
    g_string_append_c(text, '}');
    return true;
}

static bool append_value(NamedOutput *named, const BatchValue *value, GString *text, GError **error)
{
    if (value->type == BATCH_RECORD)
        return append_object(named, value, text, error);
    return json_append(text, value, false) || fail(error, "batch.data.value", "the text is not UTF-8");
}

static bool append_record(void *self, const BatchSchema *fields, const BatchValue *item, GString *text, GError **error)
{
    JsonFormat *format = self;
    BatchValue shaped;
    if (!named_output_shape(&format->named, item, &shaped, error) ||
        !append_value(&format->named, &shaped, text, error))
        return false;
    if (!format->is_array)
        g_string_append_c(text, '\n');
    return true;
}

static bool open_array(void *self, const BatchSchema *fields, GString *text, GError **error)
{
    g_string_append_c(text, '[');
    return true;
}

static bool check_trailer(void *self, const char *trailer, GError **error)
{
    g_auto(Arena) arena = {0};
    BatchValue value;
    return json_parse((BatchBytes){trailer, strlen(trailer)}, &arena, &value, NULL) ||
           fail(error, "batch.config",
                "the trailer is the last value of the array, so it must be JSON\nhint: Write it like {\"count\": "
                "{count}}.");
}

static void *create(BatchContext *ctx)
{
    JsonFormat *format = g_new0(JsonFormat, 1);
    if (!named_output_init(&format->named, ctx, make_label)) {
        format_free(format);
        return NULL;
    }
    OutputFormat output = {.self = format, .free = format_free, .record = append_record};
    format->is_array = output_has_suffix(batch_property(ctx, "file"), ".json");
    if (format->is_array) {
        output.head = open_array;
        output.separator = ",\n";
        output.tail = "]\n";
        output.check_trailer = check_trailer;
    }
    return staged_output_new(ctx, &output);
}

const BatchArtifact json_writer = {
    .size = sizeof(BatchArtifact),
    .name = "jsonWriter",
    .properties = json_writer_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_writer,
    .staged = &staged_output_staging,
};
