/* xmlWriter: the XML format for the staged output. */
#include <libxml/parser.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/named_output.h"
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/xml/element.h"

typedef struct {
    NamedOutput named;
    Labels labels;
    GString *label; /* of each item */
    char *head, *tail;
} XmlFormat;

static void format_free(void *self)
{
    XmlFormat *format = self;
    named_output_clear(&format->named);
    labels_clear(&format->labels);
    g_string_free(format->label, true);
    g_free(format->head);
    g_free(format->tail);
    g_free(format);
}

static bool append_head(void *self, const BatchSchema *fields, GString *text, GError **error)
{
    g_string_append(text, ((const XmlFormat *)self)->head);
    return true;
}

static bool append_record(void *self, const BatchSchema *fields, const BatchValue *item, GString *text, GError **error)
{
    XmlFormat *format = self;
    BatchValue shaped;
    if (!named_output_shape(&format->named, item, &shaped, error) ||
        !xml_append_element(&format->labels, (Label){format->label->str, format->label->len}, &shaped, text, error))
        return false;
    g_string_append_c(text, '\n');
    return true;
}

static bool check_trailer(void *self, const char *trailer, GError **error)
{
    g_autofree char *text = g_strdup_printf("<root>%s</root>", trailer);
    xmlDoc *document =
        xmlReadMemory(text, (int)strlen(text), NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    bool well_formed = document != NULL;
    xmlFreeDoc(document);
    return well_formed || fail(error, "batch.config",
                               "the trailer is the last line inside the root, so it must be XML\nhint: Write it like "
                               "<total count=\"{count}\"/>.");
}

static bool check_name(BatchContext *ctx, const char *property)
{
    const char *name = batch_property(ctx, property);
    batch_declare(ctx, BATCH_TARGET, property, name);
    return xmlValidateNCName((const xmlChar *)name, false) == 0 ||
           batch_fail(ctx, "batch.config",
                      "the property \"%s\" is \"%s\", which is not an XML name\nhint: A name begins with a letter, and "
                      "has no space or colon.",
                      property, name);
}

/* Other parsers know fewer spellings than iconv. */
static char *declared_encoding(const char *given)
{
    g_autofree char *name = g_ascii_strup(given, (gssize)strcspn(given, "/"));
    if (g_str_has_prefix(name, "UTF") && g_ascii_isdigit(name[strlen("UTF")]))
        return g_strconcat("UTF-", name + strlen("UTF"), NULL);
    if (g_str_has_prefix(name, "CP125"))
        return g_strconcat("windows-", name + strlen("CP"), NULL);
    return g_steal_pointer(&name);
}

static void *create(BatchContext *ctx)
{
    XmlFormat *format = g_new0(XmlFormat, 1);
    labels_init(&format->labels);
    format->label = g_string_sized_new(LABEL_ROOM);
    if (!named_output_init(&format->named, ctx) || !check_name(ctx, "root") || !check_name(ctx, "element")) {
        format_free(format);
        return NULL;
    }
    const char *root = batch_property(ctx, "root");
    g_autofree char *encoding = declared_encoding(batch_property(ctx, "encoding"));
    g_string_printf(format->label, "</%s>", batch_property(ctx, "element"));
    format->head = g_strdup_printf("<?xml version=\"1.0\" encoding=\"%s\"?>\n<%s>\n", encoding, root);
    format->tail = g_strdup_printf("</%s>\n", root);
    return staged_output_new(ctx, &(OutputFormat){.self = format,
                                                  .free = format_free,
                                                  .record = append_record,
                                                  .head = append_head,
                                                  .tail = format->tail,
                                                  .check_trailer = check_trailer});
}

const BatchArtifact xml_writer = {
    .size = sizeof(BatchArtifact),
    .name = "xmlWriter",
    .properties = xml_writer_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_writer,
    .staged = &staged_output_staging,
};
