/* jsonReader: the JSON format for the file reader. */
#include "worker/artifacts/file/reader.h"

#include "common/json.h"
#include "common/limits.h"
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/document.h"
#include "worker/artifacts/file/named_input.h"
#include "worker/artifacts/json/frame.h"

typedef struct {
    NamedInput named;
    JsonParser *parser;
    const char *element;
    uint64_t skip_lines;

    /* Of the open file. */
    JsonFrame frame;
    uint64_t first_offset;
    bool at_first;
} JsonFormat;

static void format_free(void *self)
{
    JsonFormat *format = self;
    named_input_clear(&format->named);
    json_parser_free(format->parser);
    g_free(format);
}

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    JsonFormat *format = self;
    if (!input_pass_lines(input, format->skip_lines, error))
        return false;
    if (!json_frame_open(&format->frame, format->element, input, error))
        return input_fail_at(input, input->line, error);
    format->first_offset = input_place(input).offset;
    top->document = format->frame.form != JSON_LINES;
    top->fields = format->named.columns.schema;
    top->layout = format->frame.form + (format->element ? hash_bytes(format->element, strlen(format->element)) : 0);
    return true;
}

static void start(void *self, Input *input)
{
    JsonFormat *format = self;
    format->at_first = input_place(input).offset == format->first_offset;
}

static bool skip_to(const void *self, Input *input, uint64_t offset, GError **error)
{
    JsonFrame frame = ((const JsonFormat *)self)->frame;
    return frame.form == JSON_LINES ? input_skip_lines_to(NULL, input, offset, error)
                                    : document_skip_to(&json_framing, &frame, input, offset, error);
}

/* A last line that stops inside its value, with no line end, is where the file was cut. */
static bool is_cut(const Input *input, BatchBytes line)
{
    const char *end = line.data + line.size, *first = after_document_space(line.data, end);
    return end == input->end && first < end && (*first == '{' || *first == '[') && !json_value_end(first, end);
}

static BatchRead read_line(JsonFormat *format, Input *input, BatchItem *item, GError **error)
{
    BatchRead result = input_next_filled_line(input, item, error);
    if (G_LIKELY(result == BATCH_READ_ITEM) && !json_parser_read(format->parser, item->raw, &item->value, error))
        result = BATCH_READ_BAD;
    if (G_LIKELY(result != BATCH_READ_BAD) || !is_cut(input, item->raw))
        return result;
    g_clear_error(error);
    document_fail_cut("the record", error);
    return BATCH_READ_FAILED;
}

/* After bad syntax in an array or a sequence, nobody knows where the next record begins. */
static BatchRead parse_framed(void *parser, BatchItem *item, GError **error)
{
    if (G_LIKELY(json_parser_read(parser, item->raw, &item->value, error)))
        return BATCH_READ_ITEM;
    if ((*error)->code == JSON_UNFIT)
        return BATCH_READ_BAD;
    (*error)->domain = g_quark_from_static_string("batch.io");
    return BATCH_READ_FAILED;
}

/* The keys that lead to an array whose first object has more than `known` of the columns; or NULL. */
static char *find_wrapped(NamedInput *named, const BatchValue *object, size_t known)
{
    for (size_t i = 0; object->type == BATCH_RECORD && i < object->length; i++) {
        const BatchValue *member = &object->as.many.values[i];
        const char *key = object->as.many.schema->names[i];
        if (member->type == BATCH_LIST && member->length > 0 &&
            named_input_count(named, member->as.many.values) > known)
            return g_strdup(key);
        g_autofree char *rest = find_wrapped(named, member, known);
        if (rest)
            return g_strconcat(key, ".", rest, NULL);
    }
    return NULL;
}

/* No rule may skip this, or the whole file would be one reject. An object that has some of the columns itself, and is
 * followed by more, is a record. */
static bool check_not_wrapper(JsonFormat *format, const Input *input, const BatchValue *first, GError **error)
{
    NamedInput *named = &format->named;
    if (named->columns.count == 0 || format->frame.form == JSON_ARRAY)
        return true;
    size_t known = named_input_count(named, first);
    if (known > 0 && after_document_space(input->next, input->end) < input->end)
        return true;
    g_autofree char *path = find_wrapped(named, first, known);
    return !path || fail(error, "batch.data.parse",
                         "the records are in an array under the key \"%s\" of an object\nhint: Set the property "
                         "\"element\" to \"%s\".",
                         path, path);
}

static void hint_at_wrapper(GError *error)
{
    g_autofree char *cause = error->message;
    error->message = g_strconcat(cause,
                                 "\nhint: If the file is an object around an array of records, give that array's key "
                                 "in the property \"element\".",
                                 NULL);
}

static BatchRead read_record(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    JsonFormat *format = self;
    bool first = format->at_first;
    format->at_first = false;
    BatchRead result = format->frame.form == JSON_LINES ? read_line(format, input, item, error)
                                                        : document_read(&json_framing, &format->frame, parse_framed,
                                                                        format->parser, input, item, error);
    if (G_UNLIKELY(result != BATCH_READ_ITEM)) {
        if (first && result == BATCH_READ_FAILED && (size_t)(input->end - input->next) > MAX_RECORD_SIZE)
            hint_at_wrapper(*error);
        return result;
    }
    if (G_UNLIKELY(first) && !check_not_wrapper(format, input, &item->value, error))
        return BATCH_READ_FAILED;
    if (G_UNLIKELY(item->value.type == BATCH_NULL)) {
        fail(error, "batch.data.parse", "null is not a record");
        return BATCH_READ_BAD;
    }
    return named_input_pick(&format->named, &item->value, error) ? BATCH_READ_ITEM : BATCH_READ_BAD;
}

static BatchValue *make_record(void *named, const BatchSchema *schema, BatchValue *record)
{
    return batch_record(((NamedInput *)named)->ctx, schema, record);
}

static void *create(BatchContext *ctx)
{
    JsonFormat *format = g_new0(JsonFormat, 1);
    format->element = batch_property(ctx, "element");
    format->skip_lines = (uint64_t)batch_property_count(ctx, "skip-lines", 0);
    bool configured = named_input_init(&format->named, ctx);
    const Columns *columns = format->named.columns.count > 0 ? &format->named.columns : NULL;
    format->parser = json_parser_new(&(JsonOptions){.alloc = named_input_alloc,
                                                    .make_record = columns ? NULL : make_record,
                                                    .owner = &format->named,
                                                    .known_utf8 = true,
                                                    .spells_numbers = columns != NULL});
    if (!configured) {
        format_free(format);
        return NULL;
    }
    return file_reader_new(ctx, &(FileFormat){.self = format,
                                              .free = format_free,
                                              .columns = columns,
                                              .top = read_top,
                                              .start = start,
                                              .read = read_record,
                                              .skip_to = skip_to});
}

const BatchArtifact json_reader = {
    .size = sizeof(BatchArtifact),
    .name = "jsonReader",
    .properties = json_reader_properties,
    .create = create,
    .destroy = file_reader_free,
    .reader = &file_reader,
};
