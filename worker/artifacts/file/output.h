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
    /* Optional. The same for as many of the first items as give no trouble, which it returns. */
    size_t (*records)(void *self, const BatchSchema *fields, const BatchItem *items, size_t count, GString *text);
    bool (*head)(void *self, const BatchSchema *fields, GString *text, GError **error); /* optional */
    const char *separator;                                                              /* between records, or NULL */
    const char *tail;                                                                   /* or NULL */
    bool follows_first_item; /* its fields shape all records, so checkpoints keep them and the join compares them */
    bool spreads_groups;     /* each row of a group is a record, and all are written or none */
    bool wants_bom;
    bool encodes_itself; /* head and record append bytes in the file's encoding, not UTF-8 */

    /* A trailer stands as one more record, before the tail. All of these are optional. */
    const char *line_end; /* after it; by default a line feed, unless there is a separator */
    size_t record_length; /* spaces fill it up to so many bytes, and it may not have more */
    /* For a format with several lists of columns: the last record, with just the fields that were written. */
    const BatchValue *written;
    bool (*check_trailer)(void *self, const char *filled_with_zeros, GError **error);
} OutputFormat;

/* Whether the name, less any .gz or .zst, ends with the suffix in some letter case. */
bool output_has_suffix(const char *file, const char *suffix);

/* Reads and declares the property `line-end`, and gives its text. NULL if it has raised an error. */
const char *output_line_end(BatchContext *ctx);

/* For an artifact's create, whose result this is. It reads and declares the properties `file` and `encoding`, reads
 * `trailer`, and takes the format's `self` even if it fails. */
void *staged_output_new(BatchContext *ctx, const OutputFormat *format);
void staged_output_free(void *self);

/* Writes all the items but those that are skipped; or, if it fails, none. */
bool staged_output_write(void *self, BatchContext *ctx, const BatchItem *items, size_t count);

extern const BatchWriter staged_output_writer;
extern const BatchWriter staged_output_listener; /* the same with no write */
extern const BatchStaged staged_output_staging;
