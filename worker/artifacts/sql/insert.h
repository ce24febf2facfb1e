/* insert.h: how rows with one set of fields go into one table. */
#pragma once
#include "worker/artifacts/sql/table.h"

typedef struct SqlInsert SqlInsert;

/* Valid while the connection and the table's layout last. The field named `optional`, if any, needs no column. */
SqlInsert *sql_insert_new(SqlConnection *connection, const SqlTable *table, const BatchSchema *schema,
                          const char *optional, GError **error);
void sql_insert_free(SqlInsert *insert);

/* Whether the row has a value for a provisional column, whose type must be settled first. */
bool sql_insert_needs_type(const SqlInsert *insert, const BatchValue *row);

/* Each row is the values of a record of that schema. */
bool sql_insert_send(SqlInsert *insert, const BatchValue *const *rows, size_t count, GError **error);
