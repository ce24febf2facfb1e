#include "worker/artifacts/sql/lookup.h"

#include <string.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/sql/database.h"

/* A script that builds its queries from data must not fill memory with them. */
enum { TIMEOUT = 60 * 1000, MOST_STATEMENTS = 100 };

typedef struct {
    SqlDatabase *database;
    SqlConnection *connection; /* or NULL */
    GHashTable *statements;    /* by the query's text */
    SqlRows rows;
} Source;

static Source *source_for(const char *url, GError **error)
{
    static GHashTable *sources;
    if (!sources)
        sources = g_hash_table_new(g_str_hash, g_str_equal);
    Source *source = g_hash_table_lookup(sources, url);
    if (source)
        return source;
    SqlDatabase *database = sql_database_new(url, TIMEOUT, error);
    if (!database)
        return NULL;
    source = g_new0(Source, 1);
    source->database = database;
    source->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sql_statement_free);
    g_hash_table_insert(sources, g_strdup(url), source);
    return source;
}

static SqlStatement *statement_for(Source *source, const char *query, GError **error)
{
    static const char *const verbs[] = {"SELECT", "WITH", "VALUES", "TABLE", NULL};
    SqlStatement *statement = g_hash_table_lookup(source->statements, query);
    if (statement)
        return statement;
    const SqlSyntax *syntax = &source->database->driver->syntax;
    if (!sql_starts_with(syntax, query, verbs)) {
        fail(error, "batch.sql", "a look-up is read-only, and must be a SELECT\nhint: Write with sqlWriter.");
        return NULL;
    }
    if (g_hash_table_size(source->statements) >= MOST_STATEMENTS)
        g_hash_table_remove_all(source->statements);
    g_autofree char *text = sql_replace_marks(syntax, query);
    statement = sql_prepare(source->connection, &(SqlSource){.text = text}, error);
    if (statement)
        g_hash_table_insert(source->statements, g_strdup(query), statement);
    return statement;
}

static bool run(Source *source, const char *query, const BatchValue *arguments, size_t count, GError **error)
{
    SqlStatement *statement = statement_for(source, query, error);
    if (!statement)
        return false;
    if (statement->parameter_count != count)
        return fail(error, "batch.sql", "the query has %zu placeholders, but was given %zu values",
                    statement->parameter_count, count);
    sql_rows_reset(&source->rows);
    bool sent = sql_begin(source->connection, error) && sql_send(statement, arguments, &source->rows, error);
    return sql_end(source->connection, sent, false, error);
}

static bool connect_and_run(Source *source, const char *query, const BatchValue *arguments, size_t count,
                            GError **error)
{
    /* A kept connection may have died since its last use, and a query that only reads is safe to repeat. */
    if (source->connection) {
        if (run(source, query, arguments, count, error))
            return true;
        if (!source->connection->broken)
            return false;
        g_clear_error(error);
        g_hash_table_remove_all(source->statements);
        sql_disconnect(source->connection);
    }
    source->connection = sql_connect(source->database, true, error);
    return source->connection && run(source, query, arguments, count, error);
}

static BatchValue list_in_chunk(BatchContext *ctx, const SqlRows *rows)
{
    BatchValue *records = batch_alloc(ctx, rows->count * sizeof *records);
    for (size_t row = 0; row < rows->count; row++) {
        BatchValue *values = batch_record(ctx, rows->schema, &records[row]);
        for (uint32_t i = 0; i < rows->schema->count; i++) {
            BatchValue value = sql_rows_at(rows, row)[i];
            if (value.type == BATCH_TEXT || value.type == BATCH_BYTES)
                value.as.text = value.length ? memcpy(batch_alloc(ctx, value.length), value.as.text, value.length) : "";
            values[i] = value;
        }
    }
    return (BatchValue){.type = BATCH_LIST, .length = (uint32_t)rows->count, .as.many.values = records};
}

bool sql_lookup(BatchContext *ctx, const char *url, const char *query, const BatchValue *arguments, size_t count,
                BatchValue *rows)
{
    g_autoptr(GError) error = NULL;
    Source *source = source_for(url, &error);
    if (!source)
        return builtin_fail(ctx, error);
    if (!connect_and_run(source, query, arguments, count, &error)) {
        sql_database_blame(source->database, &error);
        return builtin_fail(ctx, error);
    }
    *rows = list_in_chunk(ctx, &source->rows);
    return true;
}
