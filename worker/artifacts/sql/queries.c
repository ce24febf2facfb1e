#include "worker/artifacts/sql/queries.h"

#include "common/error.h"

/* A script that builds its queries from data must not fill memory with them. */
enum { MOST_STATEMENTS = 100 };

SqlQueries *sql_queries_new(const SqlDatabase *database, bool has_marks)
{
    SqlQueries *queries = g_new0(SqlQueries, 1);
    queries->database = database;
    queries->has_marks = has_marks;
    queries->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sql_statement_free);
    return queries;
}

static void disconnect(SqlQueries *queries)
{
    g_hash_table_remove_all(queries->statements);
    g_clear_pointer(&queries->connection, sql_disconnect);
}

void sql_queries_free(SqlQueries *queries)
{
    disconnect(queries);
    g_hash_table_unref(queries->statements);
    g_free(queries);
}

bool sql_queries_connect(SqlQueries *queries, GError **error)
{
    if (!queries->connection)
        queries->connection = sql_connect(queries->database, true, error);
    return queries->connection;
}

static SqlStatement *statement_for(SqlQueries *queries, const char *query, GError **error)
{
    SqlStatement *statement = g_hash_table_lookup(queries->statements, query);
    if (statement)
        return statement;
    const SqlSyntax *syntax = &queries->database->driver->syntax;
    if (!sql_is_query(syntax, query)) {
        fail(error, "batch.sql", "a look-up is read-only, and must be a SELECT\nhint: Write with sqlWriter.");
        return NULL;
    }
    if (g_hash_table_size(queries->statements) >= MOST_STATEMENTS)
        g_hash_table_remove_all(queries->statements);
    g_autofree char *text = queries->has_marks ? sql_replace_marks(syntax, query) : g_strdup(query);
    statement = sql_prepare(queries->connection, &(SqlSource){.text = text}, error);
    if (statement)
        g_hash_table_insert(queries->statements, g_strdup(query), statement);
    return statement;
}

static bool run(SqlQueries *queries, const char *query, const BatchValue *arguments, size_t count, SqlRows *rows,
                GError **error)
{
    SqlStatement *statement = statement_for(queries, query, error);
    if (!statement)
        return false;
    if (statement->parameter_count != count)
        return fail(error, "batch.sql", "the query has %zu placeholders, but was given %zu values",
                    statement->parameter_count, count);
    sql_rows_reset(rows);
    SqlConnection *connection = queries->connection;
    bool sent = (connection->depth > 0 || sql_begin(connection, error)) && sql_send(statement, arguments, rows, error);
    if (sent && queries->may_keep_lock && connection->driver->bars_commits &&
        connection->driver->bars_commits(connection))
        return true;
    return sql_end(connection, sent, false, error);
}

void sql_queries_let_go(SqlQueries *queries)
{
    if (sql_queries_keep_lock(queries))
        sql_end(queries->connection, true, false, NULL);
}

bool sql_queries_run(SqlQueries *queries, const char *query, const BatchValue *arguments, size_t count, SqlRows *rows,
                     GError **error)
{
    /* A kept connection may have died since its last use, and a query that only reads is safe to repeat. */
    if (queries->connection) {
        if (run(queries, query, arguments, count, rows, error))
            return true;
        if (!queries->connection->broken || sql_is_cancelled(queries->database))
            return false;
        g_clear_error(error);
        disconnect(queries);
    }
    return sql_queries_connect(queries, error) && run(queries, query, arguments, count, rows, error);
}

void sql_record_in_chunk(BatchContext *ctx, const BatchSchema *schema, const BatchValue *row, BatchValue *record)
{
    BatchValue *values = batch_record(ctx, schema, record);
    for (uint32_t i = 0; i < schema->count; i++)
        values[i] = sql_value_in_chunk(ctx, &row[i]);
}
