#include "worker/artifacts/sql/scan.h"

#include <string.h>

#include "common/error.h"
#include "common/hash.h"
#include "common/value.h"
#include "worker/artifacts/sql/key.h"
#include "worker/artifacts/sql/prefetch.h"

#define START_AFRESH "remove what was written, and launch with --new"

enum { SAVED_COUNT, SAVED_HASH, SAVED_LENGTH };

struct SqlScan {
    SqlFeed *feed;
    const SqlQuery *query;
    bool keyed;
    SqlPrefetch *prefetch;
    const BatchSchema *schema;
    const SqlPage *page;
    size_t next;
    GError *failure; /* which ends the scan */
    Arena arena;
    BatchValue *room; /* for a position's values */

    uint32_t *key_columns;
    BatchValue before_page; /* the last key before it, or null */
    Arena before_page_arena;

    uint64_t count, hash, previous_hash;
};

SqlScan *sql_scan_new(SqlFeed *feed, const SqlQuery *query)
{
    SqlScan *scan = g_new(SqlScan, 1);
    *scan = (SqlScan){.feed = feed, .query = query, .keyed = sql_feed_is_keyed(feed)};
    size_t length = scan->keyed ? query->key->count : SAVED_LENGTH;
    scan->room = ARENA_NEW(&scan->arena, BatchValue, length);
    scan->key_columns = ARENA_NEW(&scan->arena, uint32_t, length);
    return scan;
}

void sql_scan_free(SqlScan *scan)
{
    g_clear_pointer(&scan->prefetch, sql_prefetch_free);
    sql_feed_free(scan->feed);
    g_clear_error(&scan->failure);
    arena_clear(&scan->arena);
    arena_clear(&scan->before_page_arena);
    g_free(scan);
}

const BatchSchema *sql_scan_schema(const SqlScan *scan)
{
    return scan->schema;
}

/* Pages */

static bool learn_columns(SqlScan *scan, const SqlRows *rows, GError **error)
{
    const BatchSchema *schema = sql_rows_schema(rows);
    if (scan->schema)
        return schema == scan->schema || fail(error, "batch.sql", "its columns changed while it was being read");
    scan->schema = schema;
    return scan->keyed ? sql_key_find(scan->query, rows, scan->key_columns, error) : sql_rows_check_names(rows, error);
}

static bool turn_page(SqlScan *scan, GError **error)
{
    if (scan->keyed && scan->next > 0) {
        BatchValue key = sql_scan_position(scan);
        arena_reset(&scan->before_page_arena);
        scan->before_page = value_copy(&scan->before_page_arena, &key);
    }
    scan->next = 0;
    scan->page = scan->failure ? NULL : sql_prefetch_next(scan->prefetch, &scan->failure);
    if (scan->page && learn_columns(scan, &scan->page->rows, &scan->failure))
        return true;
    scan->page = NULL;
    g_propagate_error(error, g_error_copy(scan->failure));
    return false;
}

/* Rows */

/* Stored checkpoints depend on this. */
static uint64_t hash_row(uint64_t hash, const BatchValue *row, size_t width)
{
    for (const BatchValue *value = row; value < row + width; value++) {
        uint64_t seed = hash + value->type + ((uint64_t)value->scale << 8);
        if (value->type == BATCH_TEXT || value->type == BATCH_BYTES)
            hash = XXH3_64bits_withSeed(value->as.text, value->length, seed);
        else if (value->type == BATCH_DECIMAL)
            hash = XXH3_64bits_withSeed(&value->as.decimal, sizeof value->as.decimal, seed);
        else
            hash = XXH3_64bits_withSeed(&value->as.integer, value->type ? sizeof value->as.integer : 0, seed);
    }
    return hash;
}

bool sql_scan_next(SqlScan *scan, const BatchValue **row, GError **error)
{
    *row = NULL;
    while (!scan->page || scan->next == scan->page->count) {
        if (scan->page && scan->page->last)
            return true;
        if (!turn_page(scan, error))
            return false;
    }
    *row = sql_rows_at(&scan->page->rows, scan->next++);
    scan->count++;
    if (!scan->keyed) {
        scan->previous_hash = scan->hash;
        scan->hash = hash_row(scan->hash, *row, scan->schema->count);
    }
    return true;
}

void sql_scan_back(SqlScan *scan)
{
    scan->next--;
    scan->count--;
    scan->hash = scan->previous_hash;
}

BatchValue sql_scan_position(SqlScan *scan)
{
    if (scan->keyed)
        return scan->page && scan->next ? sql_key_of(scan->query, scan->key_columns,
                                                     sql_rows_at(&scan->page->rows, scan->next - 1), scan->room)
                                        : scan->before_page;
    scan->room[SAVED_COUNT] = batch_int((int64_t)scan->count);
    scan->room[SAVED_HASH] = batch_int((int64_t)scan->hash);
    return (BatchValue){.type = BATCH_LIST, .length = SAVED_LENGTH, .as.many.values = scan->room};
}

/* Starting */

static bool is_our_position(const SqlScan *scan, const BatchValue *position)
{
    if (scan->keyed)
        return position->type == BATCH_RECORD && position->as.many.schema == scan->query->key;
    return position->type == BATCH_LIST && position->length == SAVED_LENGTH;
}

static bool read_again(SqlScan *scan, const BatchValue *saved, GError **error)
{
    uint64_t count = (uint64_t)saved[SAVED_COUNT].as.integer;
    for (const BatchValue *row = saved; row && scan->count < count;)
        if (!sql_scan_next(scan, &row, error))
            return false;
    return (scan->count == count && scan->hash == (uint64_t)saved[SAVED_HASH].as.integer) ||
           fail(error, "batch.sql",
                "it cannot resume, since its first %" G_GUINT64_FORMAT " rows are not those that the step has "
                "committed\nhint: A SELECT with the property \"key\" resumes whatever has changed. Without one, the "
                "rows "
                "and their order must stay the same. Put them back; or " START_AFRESH ".",
                count);
}

bool sql_scan_start(SqlScan *scan, const BatchValue *range, const BatchValue *position, GError **error)
{
    static const BatchValue unbounded[2];
    bool resumes = position->type != BATCH_NULL, whole = range->type == BATCH_NULL;
    if ((resumes && !is_our_position(scan, position)) || (!whole && (!scan->keyed || range->type != BATCH_LIST)))
        return fail(error, "batch.config",
                    "the step's checkpoint was made by another reader, or with another \"key\"\nhint: Put that one "
                    "back; or " START_AFRESH ".");
    if (scan->keyed) {
        const BatchValue *bounds = whole ? unbounded : range->as.many.values;
        scan->before_page = value_copy(&scan->before_page_arena, resumes ? position : &bounds[0]);
        sql_feed_bound(scan->feed, &scan->before_page, &bounds[1]);
    }
    scan->prefetch = sql_prefetch_new(scan->feed);
    return turn_page(scan, error) && (scan->keyed || !resumes || read_again(scan, position->as.many.values, error));
}
