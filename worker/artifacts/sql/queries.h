/* queries.h: a read-only connection with its prepared statements, which holds no lock between two queries. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/database.h"

typedef struct {
    SqlDatabase *database;
    bool has_marks;            /* its queries have ? in place of the database's own placeholders */
    SqlConnection *connection; /* or NULL */
    GHashTable *statements;    /* by the query's text */
    SqlRows rows;              /* of the latest query */
} SqlQueries;

/* Opens nothing. Fails with batch.config. */
SqlQueries *sql_queries_new(const char *url, bool has_marks, GError **error);
void sql_queries_free(SqlQueries *queries);

/* Connects if need be, and replaces the rows, so no argument may point into those. */
bool sql_queries_run(SqlQueries *queries, const char *query, const BatchValue *arguments, size_t count, GError **error);
void sql_queries_disconnect(SqlQueries *queries);

/* Copies as many values as the schema has names into a record in chunk memory. */
void sql_record_in_chunk(BatchContext *ctx, const BatchSchema *schema, const BatchValue *row, BatchValue *record);
