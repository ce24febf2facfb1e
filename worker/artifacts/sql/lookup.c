#include "worker/artifacts/sql/lookup.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/sql/queries.h"

static SqlQueries *queries_for(const char *url, GError **error)
{
    static GHashTable *by_url;
    if (!by_url)
        by_url = g_hash_table_new(g_str_hash, g_str_equal);
    SqlQueries *queries = g_hash_table_lookup(by_url, url);
    if (queries)
        return queries;
    queries = sql_queries_new(url, true, error);
    if (queries)
        g_hash_table_insert(by_url, g_strdup(url), queries);
    return queries;
}

static BatchValue list_in_chunk(BatchContext *ctx, const SqlRows *rows)
{
    BatchValue *records = batch_alloc(ctx, rows->count * sizeof *records);
    for (size_t row = 0; row < rows->count; row++)
        sql_record_in_chunk(ctx, rows->schema, sql_rows_at(rows, row), &records[row]);
    return (BatchValue){.type = BATCH_LIST, .length = (uint32_t)rows->count, .as.many.values = records};
}

bool sql_lookup(BatchContext *ctx, const char *url, const char *query, const BatchValue *arguments, size_t count,
                BatchValue *rows)
{
    g_autoptr(GError) error = NULL;
    SqlQueries *queries = queries_for(url, &error);
    if (!queries)
        return builtin_fail(ctx, error);
    if (!sql_queries_run(queries, query, arguments, count, &error)) {
        sql_database_blame(queries->database, &error);
        return builtin_fail(ctx, error);
    }
    *rows = list_in_chunk(ctx, &queries->rows);
    return true;
}
