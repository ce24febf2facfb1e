/* layout.h: where the fields of a fixed-width file stand, as the properties of its reader or writer say. */
#pragma once
#include <string.h>

#include "worker/artifacts/catalog.h"
#include "worker/artifacts/columns.h"
#include "worker/artifacts/file/output/encoder.h"

/* The field that holds a record's prefix, where the widths leave that out. */
#define PREFIX_FIELD "layout"

/* One kind of record. */
typedef struct {
    char *prefix;           /* empty for the layout of `columns` and `widths`, which takes all other records */
    GString *stored_prefix; /* the same in the file's encoding */
    Columns columns;
    size_t *widths;
    size_t width; /* of all its fields */
} Layout;

typedef struct {
    Layout *layouts; /* the longest prefix first */
    size_t count;
    size_t record_length; /* in bytes; or 0, if records are lines */
    bool in_bytes;        /* widths count bytes, not characters */
    bool unit_given;
    bool has_packed;
    OutputEncoder encoder;
} Layouts;

/* Fails with batch.config. Clear the layouts whether or not it does. */
bool layouts_parse(const GivenProperty *given, size_t count, Layouts *layouts, GError **error);
void layouts_clear(Layouts *layouts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layouts, layouts_clear)

/* For the catalog: refuses properties that layouts_parse() would, once all their values are known. */
bool layouts_check_properties(const GivenProperty *given, size_t count, GError **error);

/* One spelling for all properties that mean the same. */
char *layouts_describe(const Layouts *layouts);

/* Their prefixes, for a message. */
char *layouts_list_prefixes(const Layouts *layouts);

/* The layout of a record that is in the file's encoding if `stored`, and else in UTF-8. NULL if it has none. */
static inline const Layout *layouts_find(const Layouts *layouts, BatchBytes record, bool stored)
{
    for (const Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++) {
        const char *prefix = stored ? layout->stored_prefix->str : layout->prefix;
        size_t same = 0;
        while (prefix[same] && same < record.size && prefix[same] == record.data[same])
            same++;
        if (!prefix[same])
            return layout;
    }
    return NULL;
}
