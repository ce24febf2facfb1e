/* prefetch.h: runs a feed on a thread of its own, so that the database works on the next page while this one is used.
 */
#pragma once
#include "worker/artifacts/sql/feed.h"

typedef struct SqlPrefetch SqlPrefetch;

/* The feed is the thread's until this is freed. */
SqlPrefetch *sql_prefetch_new(SqlFeed *feed);

/* Waits for the page that is being fetched, so cancel the feed's database first. */
void sql_prefetch_free(SqlPrefetch *prefetch);

/* Waits for the next page, which lasts until the next call. Not for after the last page, or an error. */
const SqlPage *sql_prefetch_next(SqlPrefetch *prefetch, GError **error);
