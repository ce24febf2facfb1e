#include "worker/artifacts/sql/lookup.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/sql/queries.h"

enum { TIMEOUT = 60 * 1000 };

static SqlQueries *queries_for(const char *url, GError **error)
{
    static GHashTable *by_url;
    if (!by_url)
        by_url = g_hash_table_new(g_str_hash, g_str_equal);
    SqlQueries *queries = g_hash_table_lookup(by_url, url);
    if (queries)
        return queries;
    SqlDatabase *database = sql_database_new(url, TIMEOUT, error);
    if (!database)
        return NULL;
    queries = sql_queries_new(database, true);
    g_hash_table_insert(by_url, g_strdup(url), queries);
    return queries;
}

static BatchValue list_in_chunk(BatchContext *ctx, const SqlRows *rows)
{
    BatchValue *records = batch_alloc(ctx, rows->count * sizeof *records);
    const BatchSchema *schema = rows->count ? sql_rows_schema(rows) : NULL;
    for (size_t row = 0; row < rows->count; row++)
        sql_record_in_chunk(ctx, schema, sql_rows_at(rows, row), &records[row]);
    return (BatchValue){.type = BATCH_LIST, .length = (uint32_t)rows->count, .as.many.values = records};
}

bool sql_lookup(BatchContext *ctx, const char *url, const char *query, const BatchValue *arguments, size_t count,
                BatchValue *rows)
{
    g_autoptr(GError) error = NULL;
    static SqlRows found; /* keeps its memory from one look-up to the next */
    SqlQueries *queries = queries_for(url, &error);
    if (!queries)
        return builtin_fail(ctx, error);
    if (!sql_queries_run(queries, query, arguments, count, &found, &error)) {
        sql_database_blame(queries->database, &error);
        return builtin_fail(ctx, error);
    }
    *rows = list_in_chunk(ctx, &found);
    return true;
}
