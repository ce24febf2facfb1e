/* tag.h: how far one piece of markup reaches. Whether it is well-formed is for libxml2 to say. */
#pragma once
#include "common/value_type.h"

typedef enum {
    XML_TAG_START,
    XML_TAG_EMPTY,
    XML_TAG_END,
    XML_TAG_OTHER,   /* a comment, CDATA, a processing instruction, or a DOCTYPE that declares nothing */
    XML_TAG_DTD,     /* any other that begins with <! */
    XML_TAG_CROWDED, /* it has more than MAX_XML_ATTRIBUTES */
    XML_TAG_BROKEN,  /* it has no name, or another tag begins inside it */
    XML_TAG_UNFINISHED,
} XmlTagKind;

/* libxml2 compares each attribute of a tag with all the others. */
enum { MAX_XML_ATTRIBUTES = 2000 };

typedef struct {
    XmlTagKind kind;
    BatchBytes name; /* of the first three kinds, with its prefix */
    const char *end;
} XmlTag;

/* `at` is at a "<". A line feed follows `end`. */
XmlTag xml_tag_read(const char *at, const char *end);
