#include "worker/artifacts/sql/split.h"

#include "common/value.h"
#include "worker/artifacts/rows/spread.h"
#include "worker/artifacts/sql/key.h"

enum { SAMPLE_ROWS = 1000 };

/* Where the key has no index, each partition goes through all the rows, so more than one for each slot only add work.
 */
static bool choose_count(const SqlSplitter *splitter, uint64_t rows, size_t slots, size_t *count, GError **error)
{
    *count = spread_count(rows * SPREAD_ROW_SIZE, slots);
    SqlSlice sample = {.limit = SAMPLE_ROWS};
    g_auto(SqlRows) page = {0};
    bool wasteful = false;
    if (rows > SAMPLE_ROWS &&
        !(sql_key_ask(splitter->queries, splitter->query, SQL_ROWS, &sample, &page, error) &&
          sql_key_is_wasteful(splitter->queries, splitter->query, &sample, &page, &wasteful, error)))
        return false;
    *count = wasteful ? MIN(*count, slots) : *count;
    return true;
}

static bool count_rows(const SqlSplitter *splitter, uint64_t *count, GError **error)
{
    g_auto(SqlRows) rows = {0};
    if (!sql_key_ask(splitter->queries, splitter->query, SQL_COUNT, &(SqlSlice){0}, &rows, error))
        return false;
    *count = (uint64_t)rows.values->as.integer;
    return true;
}

/* Gives the key of the slice's row with that number, counting from 1; or null, if rows have gone since we counted. */
static bool find_key(const SqlSplitter *splitter, SqlSlice slice, uint64_t number, BatchValue *key, GError **error)
{
    slice.offset = number - 1;
    slice.limit = 1;
    g_auto(SqlRows) rows = {0};
    if (!sql_key_ask(splitter->queries, splitter->query, SQL_KEYS, &slice, &rows, error))
        return false;
    BatchValue found = {
        .type = BATCH_RECORD, .length = (uint32_t)rows.width, .as.many = {rows.values, splitter->query->key}};
    *key = rows.count ? value_copy(splitter->arena, &found) : (BatchValue){0};
    return true;
}

static BatchShare share_of(Arena *arena, const BatchValue *after, const BatchValue *through)
{
    BatchValue range = value_list(arena, 2);
    range.as.many.values[0] = *after;
    range.as.many.values[1] = *through;
    return (BatchShare){.range = range};
}

/* Each range ends with the key that the next starts after, and the last is open unless `end` closes it. So every key is
 * in just one, whatever is added or deleted later, and rows with equal keys meet. */
static bool cut(const SqlSplitter *splitter, SqlSlice rest, uint64_t rows, BatchSplit *split, GError **error)
{
    size_t wanted = split->wanted;
    if (!wanted && !choose_count(splitter, rows, split->slots, &wanted, error))
        return false;
    split->shares = ARENA_NEW(splitter->arena, BatchShare, wanted);
    split->count = 0;
    for (uint64_t passed = 0; split->count + 1 < wanted;) {
        BatchValue after = rest.after;
        uint64_t goal = (rows * (split->count + 1) + wanted - 1) / wanted;
        if (goal > passed) {
            BatchValue key;
            if (!find_key(splitter, rest, goal - passed, &key, error))
                return false;
            if (key.type == BATCH_NULL)
                break;
            rest.after = key;
            passed = goal;
            if (splitter->pass_group && !splitter->pass_group(splitter->reader, &rest, &passed, error))
                return false;
        }
        split->shares[split->count++] = share_of(splitter->arena, &after, &rest.after);
    }
    split->shares[split->count++] = share_of(splitter->arena, &rest.after, &rest.through);
    return true;
}

bool sql_split(const SqlSplitter *splitter, const RowBounds *bounds, BatchSplit *split, GError **error)
{
    uint64_t count = 0;
    if (!sql_key_seek_nulls(splitter->queries, splitter->query, error) || !count_rows(splitter, &count, error))
        return false;
    uint64_t end = MIN(bounds->end, count);
    SqlSlice chosen = {0};
    if (bounds->start >= end)
        return true;
    if (bounds->start > 0 && !find_key(splitter, chosen, bounds->start, &chosen.after, error))
        return false;
    if (bounds->start > 0 && chosen.after.type == BATCH_NULL)
        return true;
    return (bounds->end > count || find_key(splitter, chosen, end - bounds->start, &chosen.through, error)) &&
           cut(splitter, chosen, end - bounds->start, split, error);
}
