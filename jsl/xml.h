/* xml.h: an XML document as a small tree that knows the line of everything. It loads nothing from outside. */
#pragma once
#include "common/arena.h"
#include "jsl/faults.h"

typedef struct {
    char *name;      /* without a prefix */
    char *namespace; /* NULL if it has none */
    char *value;
    int line;
} XmlAttribute;

typedef struct XmlNode {
    char *name, *namespace;
    int line;
    XmlAttribute *attributes;
    size_t attribute_count;
    char *text; /* all its character data; NULL if there is none, or only white space beside children */
    int text_line;
    struct XmlNode *children, *next;
} XmlNode;

#define FOR_EACH_CHILD(child, node) for (const XmlNode *child = (node)->children; child; (child) = (child)->next)

/* The root, which lives in the arena; NULL after a fault. */
XmlNode *xml_read(Arena *arena, const char *file, const char *xml, size_t size, JslFaults *faults);

/* NULL if it is absent. Only attributes without a namespace are found. */
const XmlAttribute *xml_attribute(const XmlNode *node, const char *name);
char *xml_value(const XmlNode *node, const char *name);

/* The first of that name, or NULL. */
const XmlNode *xml_child(const XmlNode *node, const char *name);

/* NULL is blank too. */
bool xml_is_blank(const char *text);
