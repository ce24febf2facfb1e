/* records.h: a writer's items as records. An item is one record, or a list of them, as `group-by` makes. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/batchyard.h"

/* All zeros is empty. */
typedef struct {
    const BatchItem *items;
    BatchValue *records; /* null for what is no record */
    size_t *starts;      /* where each item's records start, and then where the last one's end */
    size_t count;        /* of records */
    bool all_good;
    Arena arena;
} SqlRecords;

/* Whether any thread may take the item. A map's names have to be interned, which only the main thread may do. */
bool sql_item_is_plain(const BatchItem *item);

/* Replaces the records, which lend from the items. */
void sql_records_take(SqlRecords *records, const BatchItem *items, size_t count);

/* Fails with batch.data.value unless these items are all made of records. */
bool sql_records_check(const SqlRecords *records, size_t first, size_t count, GError **error);
