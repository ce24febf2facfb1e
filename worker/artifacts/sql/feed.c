#include "worker/artifacts/sql/feed.h"

#include "common/error.h"
#include "common/value.h"
#include "worker/artifacts/sql/key.h"

/* Before so many pages or rows, even a wasteful query has not cost much. */
enum { REVIEW_PAGES = 8, REVIEW_ROWS = 1000 };

struct SqlFeed {
    const SqlQuery *query;
    SqlQueries *queries;
    const SqlCursorDriver *cursors;
    size_t page_size, pages;
    bool keyed;
    SqlCursor *cursor;
    SqlSlice rest; /* what is still to be read */
    Arena after_arena, through_arena;
    uint32_t *key_columns;
    BatchValue *key_room;
};

/* The database would name these mistakes in terms of the SQL that we wrap around the query. */
static bool check_headings(SqlFeed *feed, GError **error)
{
    g_auto(SqlRows) rows = {0};
    return sql_key_ask(feed->queries, feed->query, SQL_HEADINGS, &(SqlSlice){0}, &rows, error) &&
           sql_rows_check_names(&rows, error) && sql_key_find(feed->query, &rows, feed->key_columns, error);
}

SqlFeed *sql_feed_new(const SqlDatabase *database, const SqlQuery *query, size_t page_size, GError **error)
{
    uint32_t parts = query->key ? query->key->count : 0;
    g_autoptr(SqlFeed) feed = g_new(SqlFeed, 1);
    *feed = (SqlFeed){.query = query,
                      .queries = sql_queries_new(database, false),
                      .cursors = database->driver->cursors,
                      .page_size = page_size,
                      .key_columns = g_new(uint32_t, parts),
                      .key_room = g_new(BatchValue, parts)};
    bool indirect = false;
    if (!sql_queries_connect(feed->queries, error) ||
        (parts && feed->cursors->is_indirect &&
         !feed->cursors->is_indirect(feed->queries->connection, query->text, &indirect, error)))
        return NULL;
    feed->keyed = parts && !indirect;
    return !feed->keyed || check_headings(feed, error) ? g_steal_pointer(&feed) : NULL;
}

void sql_feed_free(SqlFeed *feed)
{
    g_clear_pointer(&feed->cursor, feed->cursors->close);
    sql_queries_free(feed->queries);
    arena_clear(&feed->after_arena);
    arena_clear(&feed->through_arena);
    g_free(feed->key_columns);
    g_free(feed->key_room);
    g_free(feed);
}

bool sql_feed_is_keyed(const SqlFeed *feed)
{
    return feed->keyed;
}

void sql_feed_bound(SqlFeed *feed, const BatchValue *after, const BatchValue *through)
{
    feed->rest.after = value_copy(&feed->after_arena, after);
    feed->rest.through = value_copy(&feed->through_arena, through);
}

SqlQueries *sql_feed_queries(const SqlFeed *feed)
{
    return feed->queries;
}

static bool check_keys(SqlFeed *feed, const SqlPage *page, const BatchValue *before, bool *doubtful, GError **error)
{
    return sql_key_find(feed->query, &page->rows, feed->key_columns, error) &&
           sql_key_check_rows(feed->query, feed->key_columns, before, &page->rows, doubtful, error);
}

static void move_past(SqlFeed *feed, const SqlPage *page)
{
    if (page->last)
        return;
    BatchValue key =
        sql_key_of(feed->query, feed->key_columns, sql_rows_at(&page->rows, page->count - 1), feed->key_room);
    arena_reset(&feed->after_arena);
    feed->rest.after = value_copy(&feed->after_arena, &key);
}

/* Cursors */

static bool open_cursor(SqlFeed *feed, const char *text, const GArray *arguments, bool spooled, GError **error)
{
    SqlRequest request = sql_request_of(text, arguments);
    feed->cursor = feed->cursors->open(feed->queries->connection, &request, spooled, error);
    return feed->cursor;
}

static bool next_of_cursor(SqlFeed *feed, SqlPage *page, GError **error)
{
    sql_rows_reset(&page->rows);
    if (!feed->cursors->fetch(feed->cursor, feed->page_size, &page->rows, error))
        return false;
    page->count = page->rows.count;
    page->last = page->count < feed->page_size;
    if (!feed->query->key)
        return true;
    bool doubtful = false;
    if (!check_keys(feed, page, &feed->rest.after, &doubtful, error))
        return false;
    move_past(feed, page);
    return true;
}

/* Pages by key */

/* If each page has the database go through all the rows, the work grows with their square. Then we ask just once. */
static bool review(SqlFeed *feed, const SqlSlice *slice, const SqlPage *page, bool *wasteful, GError **error)
{
    bool due = (feed->pages >= REVIEW_PAGES || feed->pages * feed->page_size >= REVIEW_ROWS) &&
               (feed->pages & (feed->pages - 1)) == 0;
    return page->last || !due || sql_key_is_wasteful(feed->queries, feed->query, slice, &page->rows, wasteful, error);
}

static bool spool_the_rest(SqlFeed *feed, GError **error)
{
    g_auto(SqlWrapped) wrapped = sql_query_wrap(feed->query, SQL_ROWS, &feed->rest);
    return sql_key_seek_ties(feed->queries, feed->query, &feed->rest, error) &&
           open_cursor(feed, wrapped.text, wrapped.arguments, true, error);
}

/* No comparison with a null holds, so the pages could pass over such a row unseen. So too a twin of the row that we
 * resume after. */
static bool check_start(SqlFeed *feed, GError **error)
{
    SqlSlice start = {.after = feed->rest.after, .through = feed->rest.after, .inclusive = true};
    return start.after.type == BATCH_NULL ? sql_key_seek_nulls(feed->queries, feed->query, error)
                                          : sql_key_seek_ties(feed->queries, feed->query, &start, error);
}

/* One row more is fetched than is given out, so that every row has been compared with both its neighbours by then. */
static bool next_by_key(SqlFeed *feed, SqlPage *page, GError **error)
{
    SqlSlice slice = feed->rest;
    slice.limit = feed->page_size + 1;
    if ((feed->pages++ == 0 && !check_start(feed, error)) ||
        !sql_key_ask(feed->queries, feed->query, SQL_ROWS, &slice, &page->rows, error))
        return false;
    page->last = page->rows.count < slice.limit;
    page->count = MIN(page->rows.count, feed->page_size);
    bool doubtful = false, wasteful = false;
    if (!check_keys(feed, page, &(BatchValue){0}, &doubtful, error) || !review(feed, &slice, page, &wasteful, error) ||
        (doubtful && !sql_key_seek_ties(feed->queries, feed->query, &slice, error)))
        return false;
    move_past(feed, page);
    return !wasteful || spool_the_rest(feed, error);
}

bool sql_feed_next(SqlFeed *feed, SqlPage *page, GError **error)
{
    if (feed->keyed && !feed->cursor)
        return next_by_key(feed, page, error);
    return (feed->cursor || open_cursor(feed, feed->query->text, feed->query->arguments, false, error)) &&
           next_of_cursor(feed, page, error);
}
