/* key.h: a sqlReader's key: finding it in rows, and making sure that it is never null and never repeats. */
#pragma once
#include "worker/artifacts/sql/queries.h"
#include "worker/artifacts/sql/query.h"

/* Gives the column of each part of the query's key. */
bool sql_key_find(const SqlQuery *query, const SqlRows *rows, uint32_t *columns, GError **error);

/* The row's key as a record, whose values are put in `room` and lend from the row. */
BatchValue sql_key_of(const SqlQuery *query, const uint32_t *columns, const BatchValue *row, BatchValue *room);

/* Fails at a null, and at neighbours whose keys are the same, of which `before`, unless null, is the first row's. Sets
 * `doubtful` if some are so alike that the database may hold them equal. */
bool sql_key_check_rows(const SqlQuery *query, const uint32_t *columns, const BatchValue *before, const SqlRows *rows,
                        bool *doubtful, GError **error);

/* Replaces the rows with the answer. */
bool sql_key_ask(SqlQueries *queries, const SqlQuery *query, SqlQuestion question, const SqlSlice *slice, SqlRows *rows,
                 GError **error);

/* Whether the database goes through far more rows than those of the slice, which it has just given. */
bool sql_key_is_wasteful(SqlQueries *queries, const SqlQuery *query, const SqlSlice *slice, const SqlRows *rows,
                         bool *wasteful, GError **error);

/* These have the database look, and fail if it finds any. */
bool sql_key_seek_nulls(SqlQueries *queries, const SqlQuery *query, GError **error);
bool sql_key_seek_ties(SqlQueries *queries, const SqlQuery *query, const SqlSlice *slice, GError **error);
