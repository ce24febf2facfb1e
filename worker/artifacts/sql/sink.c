#include "worker/artifacts/sql/sink.h"

#include "common/error.h"

static void disconnect(SqlSink *sink)
{
    if (sink->target)
        sink->target->close(sink->target);
    g_clear_pointer(&sink->checkpoint, sql_checkpoint_free);
    g_clear_pointer(&sink->connection, sql_disconnect);
}

bool sql_sink_connect(SqlSink *sink, GError **error)
{
    if (sink->checkpoint)
        sql_undo_all(sink->connection);
    if (sink->checkpoint && !sink->connection->broken)
        return true;
    disconnect(sink);
    sink->connection = sql_connect(sink->database, false, error);
    if (!sink->connection)
        return false;
    sink->checkpoint = sql_checkpoint_open(sink->connection, sink->target->schema, error);
    return sink->checkpoint;
}

void sql_sink_clear(SqlSink *sink)
{
    disconnect(sink);
    if (sink->target)
        sink->target->free(sink->target);
    g_clear_pointer(&sink->database, sql_database_free);
    arena_clear(&sink->records.arena);
}

bool sql_sink_take(SqlSink *sink, const BatchItem *items, size_t count, GError **error)
{
    SqlRecords *records = &sink->records;
    sql_records_take(records, items, count);
    return !sink->target->expect || sink->target->expect(sink->target, records->records, records->count, error);
}

static bool begin_and_send(SqlSink *sink, size_t first, size_t count, GError **error)
{
    const SqlRecords *records = &sink->records;
    size_t start = records->starts[first], end = records->starts[first + count];
    return sql_begin(sink->connection, error) && sql_records_check(records, first, count, error) &&
           sink->target->send(sink->target, records->records + start, end - start, error);
}

bool sql_sink_try(SqlSink *sink, size_t first, size_t count, GError **error)
{
    SqlConnection *connection = sink->connection;
    g_autoptr(GError) fault = NULL;
    if (begin_and_send(sink, first, count, &fault) && sql_wait(connection, &fault))
        return true;
    if (!sql_undo(connection) && sql_error_is(fault, "batch.data"))
        return fail(error, connection->driver->local ? "batch.sql" : SQL_CONNECTION_LOST,
                    "%s; the whole transaction ended with it, so the row cannot be skipped", fault->message);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool sql_sink_commit(SqlSink *sink, const BatchCommit *commit, GError **error)
{
    SqlConnection *connection = sink->connection;
    bool ready = connection->depth > 0 || sql_begin(connection, error);
    while (ready && connection->depth > 1)
        ready = sql_end(connection, true, false, error);
    if (!ready)
        sql_undo_all(connection);
    return ready && sql_checkpoint_commit(sink->checkpoint, commit, error);
}

bool sql_sink_deliver(SqlSink *sink, const BatchItem *items, size_t count, const BatchCommit *commit, GError **error)
{
    if (sql_sink_take(sink, items, count, error) && begin_and_send(sink, 0, count, error) &&
        sql_sink_commit(sink, commit, error))
        return true;
    sql_undo_all(sink->connection);
    return false;
}
