/* named_input.h: a reader's `columns`, for formats in which each record names its own fields. */
#pragma once
#include "common/value_parse.h"
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/named_path.h"

/* All text that is given to named_input_pick() must have this many bytes before it, and one after, that may be read. */
enum { NAMED_INPUT_MARGIN = 16 };

typedef struct {
    Columns columns;
    BatchContext *ctx;

    /* The rest is private. */
    Notation notation;
    BatchBytes null;
    GPtrArray *matches; /* by a schema's id */
    NamedPath **paths;  /* for each column, or NULL */
    bool told_of_missing;
} NamedInput;

/* Reads the properties `columns`, `null` and `decimal-separator`. Clear it even if it fails. */
bool named_input_init(NamedInput *named, BatchContext *ctx);
void named_input_clear(NamedInput *named);

/* Chunk memory with that margin. */
void *named_input_alloc(void *named, size_t size);

/* How many of the columns a value has fields for. */
size_t named_input_count(NamedInput *named, const BatchValue *value);

/* Makes a record of the columns: from a record or a map by name, and from a list by position. A scalar is a list of
 * one. BATCH_BYTES is a number as JSON spells it. With no columns, it only turns the marker for null into null. Fails
 * with batch.data.parse or batch.data.value. */
bool named_input_pick(NamedInput *named, BatchValue *value, GError **error);
