#include "worker/artifacts/sql/lookup.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/sql/queries.h"

enum {
    TIMEOUT = 60 * 1000,
    LONGEST_LOCK = 2000, /* microseconds */
};

/* Taking a SQLite file's lock costs several times what a look-up does, so it is kept for the next. A script may turn to
 * anything meanwhile, and so a thread sees to it that the lock is soon free. */
static struct {
    GMutex lock;
    GHashTable *by_url;
    SqlQueries *keeper; /* atomic: the one that may have a lock, or NULL */
    int64_t due;        /* when it must let go */
    bool used;          /* since the thread last looked */
    bool watched;
} lookups;

static void let_go(void)
{
    if (lookups.keeper)
        sql_queries_let_go(lookups.keeper);
    g_atomic_pointer_set(&lookups.keeper, NULL);
}

void sql_lookups_let_go(void)
{
    if (!g_atomic_pointer_get(&lookups.keeper))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lookups.lock);
    let_go();
}

static void *watch(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        g_usleep(LONGEST_LOCK);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lookups.lock);
        let_go();
        goes_on = lookups.watched = lookups.used;
        lookups.used = false;
    }
    return NULL;
}

static void note_lock(SqlQueries *queries)
{
    if (!lookups.watched)
        g_thread_unref(g_thread_new("look-ups", watch, NULL));
    lookups.watched = lookups.used = true;
    if (lookups.keeper)
        return;
    g_atomic_pointer_set(&lookups.keeper, queries);
    lookups.due = g_get_monotonic_time() + LONGEST_LOCK;
}

static SqlQueries *queries_for(const char *url, GError **error)
{
    if (!lookups.by_url)
        lookups.by_url = g_hash_table_new(g_str_hash, g_str_equal);
    SqlQueries *queries = g_hash_table_lookup(lookups.by_url, url);
    /* The thread can do nothing during a query, and may never get its turn between two slow ones. */
    if (lookups.keeper && (queries != lookups.keeper || g_get_monotonic_time() >= lookups.due))
        let_go();
    if (queries)
        return queries;
    SqlDatabase *database = sql_database_new(url, TIMEOUT, error);
    if (!database)
        return NULL;
    queries = sql_queries_new(database, true);
    queries->may_keep_lock = true;
    g_hash_table_insert(lookups.by_url, g_strdup(url), queries);
    return queries;
}

/* Mostly that of the look-up before, and comparing is quicker than interning. */
static const BatchSchema *schema_of(const SqlRows *rows)
{
    static const BatchSchema *last;
    bool same = last && last->count == rows->width;
    for (size_t i = 0; same && i < rows->width; i++)
        same = g_str_equal(last->names[i], rows->headings[i].name);
    if (!same)
        last = sql_rows_schema(rows);
    return last;
}

static BatchValue list_in_chunk(BatchContext *ctx, const SqlRows *rows)
{
    BatchValue *records = batch_alloc(ctx, rows->count * sizeof *records);
    const BatchSchema *schema = rows->count ? schema_of(rows) : NULL;
    for (size_t row = 0; row < rows->count; row++)
        sql_record_in_chunk(ctx, schema, sql_rows_at(rows, row), &records[row]);
    return (BatchValue){.type = BATCH_LIST, .length = (uint32_t)rows->count, .as.many.values = records};
}

bool sql_lookup(BatchContext *ctx, const char *url, const char *query, const BatchValue *arguments, size_t count,
                BatchValue *rows)
{
    g_autoptr(GError) error = NULL;
    static SqlRows found; /* keeps its memory from one look-up to the next */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lookups.lock);
    SqlQueries *queries = queries_for(url, &error);
    if (!queries)
        return builtin_fail(ctx, error);
    if (!sql_queries_run(queries, query, arguments, count, &found, &error)) {
        sql_database_blame(queries->database, &error);
        return builtin_fail(ctx, error);
    }
    if (sql_queries_keep_lock(queries))
        note_lock(queries);
    *rows = list_in_chunk(ctx, &found);
    return true;
}
