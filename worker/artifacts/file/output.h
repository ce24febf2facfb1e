/* output.h: the staged output that every file writer is. A format supplies only its records, head, separator and tail.
 */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* A format writes UTF-8. `fields` is NULL, unless it follows the first item and there has been one. */
typedef struct {
    void *self;
    void (*free)(void *self);
    /* Appends an item's record. If it fails, the item is refused, and what it has appended is dropped. */
    bool (*record)(void *self, const BatchSchema *fields, const BatchValue *item, GString *text, GError **error);
    bool (*head)(void *self, const BatchSchema *fields, GString *text, GError **error); /* optional */
    const char *separator;                                                              /* between records, or NULL */
    const char *tail;                                                                   /* or NULL */
    bool follows_first_item; /* its fields shape all records, so checkpoints keep them and partitions must agree */
    bool wants_bom;
} OutputFormat;

/* For an artifact's create, whose result this is. It reads and declares the properties `file` and `encoding`, and takes
 * the format's `self` even if it fails. */
void *staged_output_new(BatchContext *ctx, const OutputFormat *format);
void staged_output_free(void *self);

/* Writes all the items but those that are skipped; or, if it fails, none. */
bool staged_output_write(void *self, BatchContext *ctx, const BatchItem *items, size_t count);

extern const BatchWriter staged_output_writer;
extern const BatchWriter staged_output_listener; /* the same with no write */
extern const BatchStaged staged_output_staging;
