/* jsonWriter: the JSON format for the staged output. */
#include "common/json.h"
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/named_output.h"
#include "worker/artifacts/file/output.h"

typedef struct {
    NamedOutput named;
    bool is_array;
} JsonFormat;

static void format_free(void *self)
{
    named_output_clear(&((JsonFormat *)self)->named);
    g_free(self);
}

static bool fail_on_bytes(const BatchValue *item, GError **error)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t i = 0; item->type == BATCH_RECORD && i < item->length; i++)
        if (!json_append(scratch, &item->as.many.values[i], false))
            return fail(error, "batch.data.value", "column \"%s\": the text is not UTF-8",
                        item->as.many.schema->names[i]);
    return fail(error, "batch.data.value", "%s is not UTF-8",
                item->type == BATCH_RECORD ? "the name of a field" : "the text");
}

static bool append_record(void *self, const BatchSchema *fields, const BatchValue *item, GString *text, GError **error)
{
    JsonFormat *format = self;
    BatchValue shaped;
    if (!named_output_shape(&format->named, item, &shaped, error))
        return false;
    if (!json_append(text, &shaped, false))
        return fail_on_bytes(&shaped, error);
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
    if (!named_output_init(&format->named, ctx)) {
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
