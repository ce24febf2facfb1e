/* named_output.h: a writer's `columns`, for formats in which each record names its own fields. */
#pragma once
#include "common/window.h"
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/output/row.h"

/* What a format writes for a field's name. It is made once for each schema. At least LABEL_ROOM bytes of it may be
 * read. */
typedef BatchBytes Label;
enum { LABEL_ROOM = 2 * WINDOW_SIZE };

typedef void (*LabelMaker)(GString *label, const char *name);

/* All of it is private. */
typedef struct {
    BatchContext *ctx;
    RowMaker rows;
    bool has_text_columns, told_of_missing;
    LabelMaker make_label;
    GPtrArray *labels; /* by a schema's id */
    Arena label_memory;
} NamedOutput;

/* `make_label` is NULL if no labels are asked for. Reads and declares the property `columns`. Clear it even if it
 * fails. */
bool named_output_init(NamedOutput *named, BatchContext *ctx, LabelMaker make_label);
void named_output_clear(NamedOutput *named);

/* The item itself or, if there are columns, a record of them, which is lent until the next call. */
bool named_output_shape(NamedOutput *named, const BatchValue *item, BatchValue *shaped, GError **error);

/* One for each of the schema's names. NULL if one of those is not UTF-8. */
const Label *named_output_labels(NamedOutput *named, const BatchSchema *schema);

/* Returns the end, and may overwrite WINDOW_SIZE bytes after it. */
static inline char *label_write(Label label, char *out)
{
    if (G_UNLIKELY(label.size > WINDOW_SIZE))
        return mempcpy(out, label.data, label.size);
    memcpy(out, label.data, WINDOW_SIZE);
    return out + label.size;
}
