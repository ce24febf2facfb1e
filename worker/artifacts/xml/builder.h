/* builder.h: makes the value that parser.h describes, from a parser's events. */
#pragma once
#include "common/limits.h"
#include "worker/artifacts/file/named_input.h"

/* Each level may be both a record and a list. */
enum { MAX_XML_DEPTH = MAX_VALUE_DEPTH / 2 };

typedef struct {
    const char *name;
    size_t first_pair, first_text;
    size_t exact_start, exact_end; /* in `text`: what was protected, and so is not indentation */
    bool has_children, nil;
} XmlOpen;

/* All of it is private. */
typedef struct {
    NamedInput *named;
    BatchValue *pairs; /* name, value, name, value... of all open elements */
    size_t pair_count, pair_room;
    GString *text; /* theirs too */
    size_t depth;
    XmlOpen open[MAX_XML_DEPTH];
} XmlBuilder;

void xml_builder_init(XmlBuilder *builder, NamedInput *named);
void xml_builder_clear(XmlBuilder *builder);

void xml_builder_begin(XmlBuilder *builder);

/* Names are lent until the result is taken. Returns false past MAX_XML_DEPTH. */
bool xml_builder_open(XmlBuilder *builder, const char *name);
void xml_builder_attribute(XmlBuilder *builder, const char *name, BatchBytes value);
void xml_builder_nil(XmlBuilder *builder);

/* `exact` is for CDATA and character references. */
void xml_builder_text(XmlBuilder *builder, BatchBytes text, bool exact);
void xml_builder_close(XmlBuilder *builder);

/* False unless exactly one element has opened and closed. */
bool xml_builder_result(const XmlBuilder *builder, BatchValue *value);
