/* libxml2 sees one endless document: a root of ours, and then each record as it comes. So it never meets a DTD. */
#include "worker/artifacts/xml/parser.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include "common/error.h"
#include "common/limits.h"
#include "worker/artifacts/xml/builder.h"

/* libxml2 keeps every name that it has seen, and counts lines in an int. */
#define RESTART_SIZE (16 * MEBIBYTE)
enum { MAX_PREFIXES = 200 };

struct XmlParser {
    XmlBuilder builder;
    xmlParserCtxt *libxml;
    size_t fed;
    bool in_root;

    /* A record may use prefixes that were declared outside it. Our root declares those that have been met. */
    GPtrArray *prefixes;
    bool met_prefix;

    GError *error;
    int error_line;
};

/* libxml2 gives these five for each attribute. */
typedef struct {
    const char *name, *prefix, *namespace, *value, *value_end;
} SaxAttribute;

/* Of a schema's instance, such as xsi:type. It tells how to read the element, and is none of its data. */
static bool is_schema_hint(const SaxAttribute *attribute)
{
    return attribute->prefix && (g_str_equal(attribute->prefix, "xsi") ||
                                 g_strcmp0(attribute->namespace, "http://www.w3.org/2001/XMLSchema-instance") == 0);
}

static bool says_nil(const SaxAttribute *attribute)
{
    BatchValue truth;
    BatchBytes text = {attribute->value, (size_t)(attribute->value_end - attribute->value)};
    return attribute->prefix && g_str_equal(attribute->name, "nil") && scalar_parse(BATCH_BOOL, text, &truth, NULL) &&
           truth.as.integer;
}

static void on_start(void *self, const xmlChar *name, const xmlChar *prefix, const xmlChar *namespace,
                     int namespace_count, const xmlChar **namespaces, int attribute_count, int defaulted_count,
                     const xmlChar **attribute_parts)
{
    XmlParser *parser = self;
    if (G_UNLIKELY(!parser->in_root)) {
        parser->in_root = true;
        return;
    }
    if (G_UNLIKELY(!xml_builder_open(&parser->builder, (const char *)name))) {
        if (!parser->error)
            fail(&parser->error, "batch.io", "elements are nested more than %d deep", MAX_XML_DEPTH);
        parser->error_line = xmlSAX2GetLineNumber(parser->libxml);
        xmlStopParser(parser->libxml);
        return;
    }
    const SaxAttribute *attribute = (const SaxAttribute *)attribute_parts;
    for (int i = 0; i < attribute_count; i++, attribute++) {
        if (says_nil(attribute))
            xml_builder_nil(&parser->builder);
        else if (!is_schema_hint(attribute))
            xml_builder_attribute(&parser->builder, attribute->name,
                                  (BatchBytes){attribute->value, (size_t)(attribute->value_end - attribute->value)});
    }
}

static void on_end(void *self, const xmlChar *name, const xmlChar *prefix, const xmlChar *namespace)
{
    xml_builder_close(&((XmlParser *)self)->builder);
}

/* A character reference comes alone, from outside the input, once that has been passed. */
static void on_text(void *self, const xmlChar *text, int length)
{
    XmlParser *parser = self;
    const xmlParserInput *input = parser->libxml->input;
    bool referenced = length == 1 && input->cur[-1] == ';' && text != input->cur;
    xml_builder_text(&parser->builder, (BatchBytes){(const char *)text, (size_t)length}, referenced);
}

/* Here alone, the push parser leaves line ends as the file has them. */
static void on_cdata(void *self, const xmlChar *text, int length)
{
    XmlBuilder *builder = &((XmlParser *)self)->builder;
    const char *at = (const char *)text, *end = at + length;
    for (const char *cr; (cr = memchr(at, '\r', (size_t)(end - at))); at = cr + 1) {
        xml_builder_text(builder, (BatchBytes){at, (size_t)(cr - at)}, true);
        if (cr + 1 == end || cr[1] != '\n')
            xml_builder_text(builder, (BatchBytes){"\n", 1}, true);
    }
    xml_builder_text(builder, (BatchBytes){at, (size_t)(end - at)}, true);
}

static void add_prefix(XmlParser *parser, const char *prefix)
{
    if (parser->prefixes->len == MAX_PREFIXES ||
        g_ptr_array_find_with_equal_func(parser->prefixes, prefix, g_str_equal, NULL))
        return;
    g_ptr_array_add(parser->prefixes, g_strdup(prefix));
    parser->met_prefix = true;
}

static const char *hint_for(int code)
{
    if (code == XML_ERR_NAME_REQUIRED || code == XML_ERR_ENTITYREF_SEMICOL_MISSING || code == XML_ERR_UNDECLARED_ENTITY)
        return "\nhint: In text, & is written &amp;. No other entities are known than &lt;, &gt;, &quot; and &apos;.";
    return "";
}

/* Namespaces are ignored, and so are their faults. But each costs time, which declaring the prefix saves.
 * The type of `report` gained a const in libxml2 2.12, so this is cast where it is installed. */
static void on_error(void *self, const xmlError *report)
{
    XmlParser *parser = self;
    if (report->code == XML_NS_ERR_UNDEFINED_NAMESPACE && report->str1)
        add_prefix(parser, report->str1);
    if (report->level < XML_ERR_FATAL || parser->error)
        return;
    /* The lines that it names are those of the endless document. */
    g_autoptr(GRegex) line = g_regex_new(" line \\d+|\n.*", G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *cause = g_regex_replace_literal(line, report->message, -1, 0, "", 0, NULL);
    fail(&parser->error, "batch.io", "not well-formed XML: %s%s", cause, hint_for(report->code));
    parser->error_line = report->line;
}

static void restart(XmlParser *parser)
{
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = on_start,
                             .endElementNs = on_end,
                             .characters = on_text,
                             .ignorableWhitespace = on_text,
                             .cdataBlock = on_cdata,
                             .serror = (xmlStructuredErrorFunc)on_error};
    xmlFreeParserCtxt(parser->libxml);
    parser->libxml = xmlCreatePushParserCtxt(&handler, parser, NULL, 0, NULL);
    /* With no DTD, NOENT has only the five predefined entities to replace. */
    xmlCtxtUseOptions(parser->libxml, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    parser->fed = 0;
    parser->in_root = parser->met_prefix = false;
    g_autoptr(GString) root = g_string_new("<records");
    for (size_t i = 0; i < parser->prefixes->len; i++)
        g_string_append_printf(root, " xmlns:%s='urn:%zu'", (const char *)parser->prefixes->pdata[i], i);
    g_string_append_c(root, '>');
    xmlParseChunk(parser->libxml, root->str, (int)root->len, false);
}

bool xml_parser_read(XmlParser *parser, BatchBytes text, BatchValue *value, int64_t *line, GError **error)
{
    if (G_UNLIKELY(parser->fed > RESTART_SIZE || parser->met_prefix))
        restart(parser);
    int first_line = xmlSAX2GetLineNumber(parser->libxml);
    parser->fed += text.size;
    xml_builder_begin(&parser->builder);
    xmlParseChunk(parser->libxml, text.data, (int)text.size, false);
    if (G_LIKELY(!parser->error && xml_builder_result(&parser->builder, value)))
        return true;
    /* It may be waiting for the end of something. Told that no more comes, it says what. */
    if (!parser->error)
        xmlParseChunk(parser->libxml, NULL, 0, true);
    if (!parser->error)
        fail(&parser->error, "batch.io", "not well-formed XML");
    *line += MAX(parser->error_line - first_line, 0);
    g_propagate_error(error, g_steal_pointer(&parser->error));
    restart(parser);
    return false;
}

XmlParser *xml_parser_new(NamedInput *named)
{
    XmlParser *parser = g_new0(XmlParser, 1);
    xml_builder_init(&parser->builder, named);
    parser->prefixes = g_ptr_array_new_with_free_func(g_free);
    xmlInitParser();
    restart(parser);
    return parser;
}

void xml_parser_free(XmlParser *parser)
{
    xmlFreeParserCtxt(parser->libxml);
    g_ptr_array_unref(parser->prefixes);
    xml_builder_clear(&parser->builder);
    g_free(parser);
}
