#include "jsl/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <string.h>

#include "common/limits.h"

#define XML_SPACE " \t\r\n"

typedef struct {
    XmlNode *node, **tail; /* where its next child goes */
    size_t text_start;     /* in Reader.text */
} OpenElement;

typedef struct {
    xmlParserCtxt *parser;
    Arena *arena;
    const char *file;
    JslFaults *faults;
    bool failed;
    GString *text; /* of the open elements, outermost first */
    int depth;
    OpenElement open[MAX_JOB_DEPTH + 1]; /* the first stands for the document */
} Reader;

/* libxml2 gives these five for each attribute. */
typedef struct {
    const xmlChar *name, *prefix, *namespace, *value, *value_end;
} SaxAttribute;

static char *copy(Reader *reader, const xmlChar *text)
{
    return text ? arena_copy(reader->arena, text, strlen((const char *)text)) : NULL;
}

/* What follows the first fault of XML is mostly its echo, so that one alone is reported. */
static void refuse(Reader *reader, int line, const char *why)
{
    if (!reader->failed)
        jsl_fault_in(reader->faults, reader->file, line, "%s", why);
    reader->failed = true;
}

static void stop(Reader *reader, const char *why)
{
    refuse(reader, xmlSAX2GetLineNumber(reader->parser), why);
    xmlStopParser(reader->parser);
}

/* The parser stands at the end of a start tag, which is still in its buffer. Walking back over it gives the lines where
 * the element and its attributes begin. */
static void find_lines(const Reader *reader, XmlNode *node, const SaxAttribute *attributes)
{
    const xmlParserInput *input = reader->parser->input;
    const xmlChar *start = input->cur;
    int line = node->text_line = xmlSAX2GetLineNumber(reader->parser);
    while (start > input->base && *start != '<')
        line -= *--start == '\n';
    node->line = line;

    size_t found = 0;
    xmlChar quote = 0;
    for (const xmlChar *at = start; at < input->cur && found < node->attribute_count; at++) {
        line += *at == '\n';
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? 0 : *at;
        } else if (!quote && g_ascii_isspace(*at)) {
            const SaxAttribute *wanted = &attributes[found];
            const xmlChar *name = wanted->prefix ? wanted->prefix : wanted->name;
            if (xmlStrncmp(at + 1, name, xmlStrlen(name)) == 0)
                node->attributes[found++].line = line;
        }
    }
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *namespace,
                     int namespace_count, const xmlChar **namespaces, int attribute_count, int defaulted_count,
                     const xmlChar **attribute_parts)
{
    Reader *reader = context;
    if (reader->depth == MAX_JOB_DEPTH) {
        g_autofree char *why = g_strdup_printf("elements are nested more than %d deep", MAX_JOB_DEPTH);
        stop(reader, why);
        return;
    }
    const SaxAttribute *attributes = (const SaxAttribute *)attribute_parts;
    XmlNode *node = ARENA_NEW(reader->arena, XmlNode, 1);
    *node = (XmlNode){.name = copy(reader, name),
                      .namespace = copy(reader, namespace),
                      .attributes = ARENA_NEW(reader->arena, XmlAttribute, (size_t)attribute_count),
                      .attribute_count = (size_t)attribute_count};
    for (int i = 0; i < attribute_count; i++) {
        const SaxAttribute *given = &attributes[i];
        node->attributes[i] =
            (XmlAttribute){.name = copy(reader, given->name),
                           .namespace = copy(reader, given->namespace),
                           .value = arena_copy(reader->arena, given->value, (size_t)(given->value_end - given->value))};
    }
    find_lines(reader, node, attributes);

    OpenElement *parent = &reader->open[reader->depth++];
    *parent->tail = node;
    parent->tail = &node->next;
    reader->open[reader->depth] = (OpenElement){node, &node->children, reader->text->len};
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *namespace)
{
    Reader *reader = context;
    OpenElement *element = &reader->open[reader->depth--];
    const char *text = reader->text->str + element->text_start;
    if (*text && !(element->node->children && xml_is_blank(text)))
        element->node->text = copy(reader, (const xmlChar *)text);
    g_string_truncate(reader->text, element->text_start);
}

static void on_text(void *context, const xmlChar *text, int length)
{
    Reader *reader = context;
    g_string_append_len(reader->text, (const char *)text, length);
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    stop(context, "a DOCTYPE is not allowed\nhint: Remove it. Job properties can hold what its entities did.");
}

static const char *hint_for(int code)
{
    switch (code) {
    case XML_ERR_LT_IN_ATTRIBUTE:
    case XML_ERR_NAME_REQUIRED:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_UNDECLARED_ENTITY:
        return "\nhint: Write < as &lt; and & as &amp;, or put a script or a property's text in <![CDATA[ ... ]]>.";
    case XML_ERR_INVALID_CHAR:
    case XML_ERR_INVALID_ENCODING:
        return "\nhint: Save the file as UTF-8 text, or name its encoding: <?xml version=\"1.0\" encoding=\"...\"?>";
    default:
        return "";
    }
}

/* The type of `report` gained a const in libxml2 2.12, so this is cast where it is installed. */
static void on_error(void *context, const xmlError *report)
{
    Reader *reader = context;
    if (report->level < XML_ERR_ERROR || reader->failed)
        return;
    g_autofree char *why = g_strdup_printf("this is not well-formed XML: %.*s%s", (int)strcspn(report->message, "\n"),
                                           report->message, hint_for(report->code));
    refuse(reader, report->line, why);
}

static void parse(Reader *reader, const char *xml, size_t size)
{
    xmlInitParser();
    reader->parser = xmlCreateMemoryParserCtxt(xml, (int)size);
    /* With the DOCTYPE refused, NOENT has only the five predefined entities to replace. */
    xmlCtxtUseOptions(reader->parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    *reader->parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                           .startElementNs = on_start,
                                           .endElementNs = on_end,
                                           .characters = on_text,
                                           .ignorableWhitespace = on_text,
                                           .cdataBlock = on_text,
                                           .internalSubset = on_doctype,
                                           .serror = (xmlStructuredErrorFunc)on_error};
    reader->parser->userData = reader;
    /* Faults of decoding are reported with no parser at hand. */
    xmlSetStructuredErrorFunc(reader, (xmlStructuredErrorFunc)on_error);
    if (xmlParseDocument(reader->parser) != 0)
        refuse(reader, xmlSAX2GetLineNumber(reader->parser), "this is not well-formed XML");
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(reader->parser);
}

static const char *find_or_end(const char *text, const char *mark)
{
    while (*(text = strchrnul(text, *mark)) && strncmp(text, mark, strlen(mark)) != 0)
        text++;
    return text;
}

/* Returns where it ends, or NULL if it has too many attributes. */
static const char *pass_markup(const char *at)
{
    static const char *const untagged[][2] = {{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}};
    for (size_t i = 0; i < G_N_ELEMENTS(untagged); i++)
        if (strncmp(at, untagged[i][0], strlen(untagged[i][0])) == 0)
            return find_or_end(at, untagged[i][1]);
    int values = 0;
    int quote = 0;
    for (at++; *at && *at != '<' && (quote || *at != '>'); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? 0 : *at;
            values += !quote;
        }
    }
    return values <= MAX_ATTRIBUTES ? at : NULL;
}

/* libxml2 compares each attribute of a tag with all the others before we hear of any, so they are counted first.
 * Dropping zero bytes makes the markup of UTF-16 plain too. Returns the line of a tag that has too many, or 0. */
static int find_crowded_tag(const char *xml, size_t size)
{
    g_autoptr(GString) text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++)
        if (xml[i])
            g_string_append_c(text, xml[i]);
    const char *tag = strchr(text->str, '<');
    for (const char *end = NULL; tag && (end = pass_markup(tag));)
        tag = strchr(end, '<');
    if (!tag)
        return 0;
    int line = 1;
    for (const char *at = text->str; at < tag; at++)
        line += *at == '\n';
    return line;
}

XmlNode *xml_read(Arena *arena, const char *file, const char *xml, size_t size, JslFaults *faults)
{
    if (size == 0) {
        jsl_fault_in(faults, file, 1, "the file is empty");
        return NULL;
    }
    if (size > MAX_JOB_FILE_SIZE) {
        jsl_fault_in(faults, file, 0, "the file is larger than %zu MiB", MAX_JOB_FILE_SIZE / MEBIBYTE);
        return NULL;
    }
    int crowded = find_crowded_tag(xml, size);
    if (crowded) {
        jsl_fault_in(faults, file, crowded, "an element has more than %d attributes", MAX_ATTRIBUTES);
        return NULL;
    }
    XmlNode *root = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {.arena = arena, .file = file, .faults = faults, .text = text, .open[0].tail = &root};
    parse(&reader, xml, size);
    return reader.failed ? NULL : root;
}

const XmlAttribute *xml_attribute(const XmlNode *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!node->attributes[i].namespace && g_str_equal(node->attributes[i].name, name))
            return &node->attributes[i];
    return NULL;
}

char *xml_value(const XmlNode *node, const char *name)
{
    const XmlAttribute *attribute = xml_attribute(node, name);
    return attribute ? attribute->value : NULL;
}

const XmlNode *xml_child(const XmlNode *node, const char *name)
{
    FOR_EACH_CHILD (child, node)
        if (g_str_equal(child->name, name))
            return child;
    return NULL;
}

bool xml_is_blank(const char *text)
{
    return !text || !text[strspn(text, XML_SPACE)];
}
