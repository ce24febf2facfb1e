/* rows.h: what every built-in reader is: a source of rows, behind `start`, `end`, `group-by` and `sum`.
 *
 * A reader's create returns rows_new(), its destroy is rows_free(), its `reader` is one of the two tables below, and
 * its properties include ROWS_PROPERTIES. With none of those set, positions are the source's own. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/rows/grouping.h"

/* What a split must honour. A record is whatever gives BATCH_READ_ITEM or BATCH_READ_BAD. */
typedef struct {
    uint64_t start, end; /* the ranges together hold just these records; `end` is UINT64_MAX if there is none */
    Grouping *grouping;  /* NULL; or no range begins inside a group, of which bad records are no part */
} RowBounds;

/* The first five are those of a BatchReader. Only read_many and close are optional of them. */
typedef struct {
    bool (*open)(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position);
    BatchRead (*read)(void *self, BatchContext *ctx, BatchItem *item);
    size_t (*read_many)(void *self, BatchContext *ctx, BatchItem *items, size_t count);
    bool (*position)(void *self, BatchContext *ctx, BatchValue *position);
    bool (*close)(void *self, BatchContext *ctx);
    void (*free)(void *self);
    /* Takes back the last read, which gave an item: the call of position that follows at once is that before the
     * record, and the next read gives it again. It comes at most once a chunk, and only with `group-by`. */
    void (*unread)(void *self);
    /* For rows_splitting_reader. Within a range, the source's rows are all read: `start` and `end` are the split's. */
    bool (*split)(void *self, BatchContext *ctx, BatchSplit *split, const RowBounds *bounds);
    /* Optional. After open: all the names that its records can have, or NULL if only reading can tell. */
    const BatchSchema *(*fields)(void *self);
} RowSource;

typedef struct Rows Rows;

/* Takes `self` even if it fails, and fails at once if that is NULL. */
Rows *rows_new(BatchContext *ctx, const RowSource *source, void *self);
void rows_free(void *self);

/* For a source whose fields change on the way, as from file to file: says which the rows to come can have, or NULL if
 * only reading can tell. Fails with batch.config unless the columns of `group-by` and `sum` are among them. */
bool rows_expect(Rows *rows, const BatchSchema *fields, GError **error);

/* No partition can tell that a column is in no row at all, so a split surveys rows until all are found, and checks. */
void rows_survey(Rows *rows, const BatchValue *row);
bool rows_all_found(const Rows *rows);
bool rows_check_found(const Rows *rows, GError **error);

extern const BatchReader rows_reader;
extern const BatchReader rows_splitting_reader;
