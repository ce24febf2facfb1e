/* xmlReader: the XML format for the file reader. */
#include "worker/artifacts/file/reader.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/xml/frame.h"
#include "worker/artifacts/xml/name.h"
#include "worker/artifacts/xml/parser.h"

typedef struct {
    NamedInput named;
    XmlParser *parser;
    const char *element, *root;
    bool allow_empty;

    /* Of the open file. */
    XmlFrame frame;
    XmlWalk walk;
} XmlFormat;

static void format_free(void *self)
{
    XmlFormat *format = self;
    xml_walk_clear(&format->walk);
    xml_frame_clear(&format->frame);
    xml_parser_free(format->parser);
    named_input_clear(&format->named);
    g_free(format);
}

static bool check_root(const XmlFormat *format, GError **error)
{
    const char *wanted = format->root, *found = format->frame.root;
    return !wanted || !found ||
           xml_name_alike((BatchBytes){wanted, strlen(wanted)}, (BatchBytes){found, strlen(found)}) ||
           fail(error, "batch.config", "the root is <%s>, but the property \"root\" is \"%s\"", found, wanted);
}

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    XmlFormat *format = self;
    if (!xml_frame_open(&format->frame, format->element, !format->allow_empty, input, error) ||
        !check_root(format, error))
        return input_fail_at(input, input->line, error);
    const char *element = format->frame.element ? format->frame.element : "";
    *top = (FileTop){
        .layout = hash_bytes(element, strlen(element)), .document = true, .fields = format->named.columns.schema};
    return true;
}

static void start(void *self, Input *input)
{
    XmlFormat *format = self;
    xml_walk_clear(&format->walk);
    format->walk = xml_walk_start(&format->frame, input);
}

static bool skip_to(const void *self, Input *input, uint64_t offset, GError **error)
{
    g_auto(XmlWalk) walk = xml_walk_start(&((const XmlFormat *)self)->frame, input);
    return document_skip_to(&xml_framing, &walk, input, offset, error);
}

static BatchRead parse(void *parser, BatchItem *item, GError **error)
{
    return xml_parser_read(parser, item->raw, &item->value, &item->line, error) ? BATCH_READ_ITEM : BATCH_READ_FAILED;
}

static BatchRead read_record(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    XmlFormat *format = self;
    BatchRead result = document_read(&xml_framing, &format->walk, parse, format->parser, input, item, error);
    return result != BATCH_READ_ITEM || named_input_pick(&format->named, &item->value, error) ? result : BATCH_READ_BAD;
}

static void *create(BatchContext *ctx)
{
    XmlFormat *format = g_new0(XmlFormat, 1);
    format->element = batch_property(ctx, "element");
    format->root = batch_property(ctx, "root");
    format->allow_empty = batch_property_bool(ctx, "allow-empty");
    format->parser = xml_parser_new(&format->named);
    if (!named_input_init(&format->named, ctx)) {
        format_free(format);
        return NULL;
    }
    return file_reader_new(ctx, &(FileFormat){.self = format,
                                              .free = format_free,
                                              .columns = format->named.columns.count ? &format->named.columns : NULL,
                                              .top = read_top,
                                              .start = start,
                                              .read = read_record,
                                              .skip_to = skip_to});
}

const BatchArtifact xml_reader = {
    .size = sizeof(BatchArtifact),
    .name = "xmlReader",
    .properties = xml_reader_properties,
    .create = create,
    .destroy = file_reader_free,
    .reader = &file_reader,
};
