#include "worker/artifacts/sql/spare.h"

static struct {
    GMutex lock;
    SqlSink sink; /* with no target */
    char *purpose;
    int64_t deadline;
    bool watched;
} spare;

static char *purpose_of(const SqlSink *sink, const char *step_key)
{
    const char *schema = sink->target->schema;
    return g_strdup_printf("%s %" G_GINT64_FORMAT " %s %s", step_key, sink->database->timeout, sink->database->address,
                           schema ? schema : "");
}

static void *close_when_due(void *unused)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spare.lock);
    for (int64_t left = 0; (left = spare.deadline - g_get_monotonic_time()) > 0;) {
        g_mutex_unlock(&spare.lock);
        g_usleep((gulong)left);
        g_mutex_lock(&spare.lock);
    }
    sql_sink_clear(&spare.sink);
    spare.watched = false;
    return NULL;
}

static void move_session(SqlSink *from, SqlSink *to)
{
    g_clear_pointer(&to->database, sql_database_free);
    to->database = g_steal_pointer(&from->database);
    to->connection = g_steal_pointer(&from->connection);
    to->checkpoint = g_steal_pointer(&from->checkpoint);
}

void sql_spare_keep(SqlSink *sink, const char *step_key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spare.lock);
    sql_sink_clear(&spare.sink);
    g_free(spare.purpose);
    spare.purpose = purpose_of(sink, step_key);
    sink->target->close(sink->target);
    move_session(sink, &spare.sink);
    spare.deadline = g_get_monotonic_time() + SQL_LINGER;
    if (!spare.watched)
        g_thread_unref(g_thread_new("spare session", close_when_due, NULL));
    spare.watched = true;
}

void sql_spare_take(SqlSink *sink, const char *step_key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spare.lock);
    g_autofree char *purpose = purpose_of(sink, step_key);
    if (spare.sink.connection && g_str_equal(purpose, spare.purpose))
        move_session(&spare.sink, sink);
    sql_sink_clear(&spare.sink);
}
