/* queries.h: a read-only connection with its prepared statements. Each query sees the latest commit. */
#pragma once
#include <string.h>

#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/database.h"

typedef struct {
    const SqlDatabase *database;
    bool has_marks;            /* its queries have ? in place of the database's own placeholders */
    bool may_keep_lock;        /* from one query to the next, until sql_queries_let_go() */
    SqlConnection *connection; /* or NULL */
    GHashTable *statements;    /* by the query's text */
} SqlQueries;

/* Opens nothing. The database must outlive it. */
SqlQueries *sql_queries_new(const SqlDatabase *database, bool has_marks);
void sql_queries_free(SqlQueries *queries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlQueries, sql_queries_free)

/* Does nothing if it is connected. */
bool sql_queries_connect(SqlQueries *queries, GError **error);

/* Connects if need be, and replaces the rows, so no argument may point into those. */
bool sql_queries_run(SqlQueries *queries, const char *query, const BatchValue *arguments, size_t count, SqlRows *rows,
                     GError **error);

static inline bool sql_queries_keep_lock(const SqlQueries *queries)
{
    return queries->connection && queries->connection->depth > 0;
}

void sql_queries_let_go(SqlQueries *queries);

/* Copies a value that is no list, map or record. */
static inline BatchValue sql_value_in_chunk(BatchContext *ctx, const BatchValue *value)
{
    BatchValue copy = *value;
    if (copy.type == BATCH_TEXT || copy.type == BATCH_BYTES)
        copy.as.text = copy.length ? memcpy(batch_alloc(ctx, copy.length), copy.as.text, copy.length) : "";
    return copy;
}

/* Copies as many values as the schema has names into a record in chunk memory. */
void sql_record_in_chunk(BatchContext *ctx, const BatchSchema *schema, const BatchValue *row, BatchValue *record);
