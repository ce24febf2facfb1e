/* label.h: an element's end tag, from which its start tag is written too. A schema's labels are made once. */
#pragma once
#include "common/arena.h"
#include "common/window.h"
#include "worker/artifacts/batchyard.h"

/* At least LABEL_ROOM bytes of it may be read. */
typedef BatchBytes Label;
enum { LABEL_ROOM = 2 * WINDOW_SIZE };

typedef struct {
    GPtrArray *by_schema_id;
    Arena memory;
} Labels;

void labels_init(Labels *labels);
void labels_clear(Labels *labels);

/* One for each of the schema's names. NULL if one of those is not UTF-8. */
const Label *labels_of(Labels *labels, const BatchSchema *schema);

/* Appends the label for a name that is UTF-8. */
void label_make(GString *label, BatchBytes name);

/* Returns the end, and may overwrite WINDOW_SIZE bytes after it. */
static inline char *label_write(Label label, char *out)
{
    if (G_UNLIKELY(label.size > WINDOW_SIZE))
        return mempcpy(out, label.data, label.size);
    memcpy(out, label.data, WINDOW_SIZE);
    return out + label.size;
}
