/* feed.h: a query's rows, a page at a time: by its key where that can be done, or else from a cursor. */
#pragma once
#include "worker/artifacts/sql/queries.h"
#include "worker/artifacts/sql/query.h"

typedef struct {
    SqlRows rows;
    size_t count; /* of the rows that belong to this page, which come first */
    bool last;
} SqlPage;

typedef struct SqlFeed SqlFeed;

/* Connects. The database and the query must outlive it. */
SqlFeed *sql_feed_new(const SqlDatabase *database, const SqlQuery *query, size_t page_size, GError **error);
void sql_feed_free(SqlFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlFeed, sql_feed_free)

/* Whether it can start and end at a key. One with no key cannot, nor one that reads another's cursor. */
bool sql_feed_is_keyed(const SqlFeed *feed);

/* For a keyed feed, before its first page. It copies the keys, of which a null one sets no bound. */
void sql_feed_bound(SqlFeed *feed, const BatchValue *after, const BatchValue *through);

/* Its connection, for other questions before the first page. */
SqlQueries *sql_feed_queries(const SqlFeed *feed);

/* Replaces the page with the next one. May be called on any one thread. */
bool sql_feed_next(SqlFeed *feed, SqlPage *page, GError **error);
