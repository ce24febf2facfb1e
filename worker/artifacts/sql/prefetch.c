#include "worker/artifacts/sql/prefetch.h"

/* One in use, one being fetched, and one between them, so that neither thread waits for the other to wake. */
enum { SLOTS = 3 };

typedef struct {
    SqlPage page;
    GError *error;
} Slot;

struct SqlPrefetch {
    SqlFeed *feed;
    GThread *thread;
    Slot slots[SLOTS], *lent;
    GAsyncQueue *empty, *full; /* of slots; the prefetch itself among the empty ones ends the thread */
};

static void *fetch_pages(void *self)
{
    SqlPrefetch *prefetch = self;
    for (bool more = true; more;) {
        Slot *slot = g_async_queue_pop(prefetch->empty);
        if ((void *)slot == prefetch)
            break;
        more = sql_feed_next(prefetch->feed, &slot->page, &slot->error) && !slot->page.last;
        g_async_queue_push(prefetch->full, slot);
    }
    return NULL;
}

SqlPrefetch *sql_prefetch_new(SqlFeed *feed)
{
    SqlPrefetch *prefetch = g_new(SqlPrefetch, 1);
    *prefetch = (SqlPrefetch){.feed = feed, .empty = g_async_queue_new(), .full = g_async_queue_new()};
    for (size_t i = 0; i < SLOTS; i++)
        g_async_queue_push(prefetch->empty, &prefetch->slots[i]);
    prefetch->thread = g_thread_new("sqlReader", fetch_pages, prefetch);
    return prefetch;
}

void sql_prefetch_free(SqlPrefetch *prefetch)
{
    g_async_queue_push_front(prefetch->empty, prefetch);
    g_thread_join(prefetch->thread);
    for (size_t i = 0; i < SLOTS; i++) {
        sql_rows_clear(&prefetch->slots[i].page.rows);
        g_clear_error(&prefetch->slots[i].error);
    }
    g_async_queue_unref(prefetch->empty);
    g_async_queue_unref(prefetch->full);
    g_free(prefetch);
}

const SqlPage *sql_prefetch_next(SqlPrefetch *prefetch, GError **error)
{
    if (prefetch->lent)
        g_async_queue_push(prefetch->empty, prefetch->lent);
    Slot *slot = prefetch->lent = g_async_queue_pop(prefetch->full);
    if (!slot->error)
        return &slot->page;
    g_propagate_error(error, g_steal_pointer(&slot->error));
    return NULL;
}
