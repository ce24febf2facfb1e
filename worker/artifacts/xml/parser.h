/* parser.h: one element as a value, by way of libxml2.
 *
 * An element with nothing but text is that text. Any other is a record: its attributes, then its children, then its own
 * text under its own name. Children of one name make a list. Names have no prefix, and xsi:nil is null. */
#pragma once
#include "worker/artifacts/file/named_input.h"

typedef struct XmlParser XmlParser;

/* Values are in that input's memory. If it has columns, a child that has text loses its attributes. */
XmlParser *xml_parser_new(NamedInput *named);
void xml_parser_free(XmlParser *parser);

/* The text is UTF-8. Fails with batch.io, and then adds to `line` the lines before the fault. */
bool xml_parser_read(XmlParser *parser, BatchBytes text, BatchValue *value, int64_t *line, GError **error);
