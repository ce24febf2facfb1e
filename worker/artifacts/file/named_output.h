/* named_output.h: a writer's `columns`, for formats in which each record names its own fields. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/output/row.h"

/* All of it is private. */
typedef struct {
    BatchContext *ctx;
    RowMaker rows;
    bool has_text_columns;
} NamedOutput;

/* Reads and declares the property `columns`. Clear it even if it fails. */
bool named_output_init(NamedOutput *named, BatchContext *ctx);
void named_output_clear(NamedOutput *named);

/* The item itself or, if there are columns, a record of them, which is lent until the next call. */
bool named_output_shape(NamedOutput *named, const BatchValue *item, BatchValue *shaped, GError **error);
