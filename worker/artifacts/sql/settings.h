/* settings.h: the properties that the SQL artifacts have in common. All fail with batch.config. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/database.h"
#include "worker/artifacts/sql/substitution.h"

/* From `url` and `timeout`. */
SqlDatabase *sql_database_of(BatchContext *ctx, const char *ref, GError **error);

/* A property that holds SQL. */
char *sql_text_of(BatchContext *ctx, const char *property, const SqlSyntax *syntax, SqlBareValues bare, GError **error);

/* Gives the text with the database's own placeholders, and adds the value of each to `arguments`. The values last as
 * long as the context. If `declares`, a restart must find the same. */
char *sql_bind_parameters(BatchContext *ctx, const SqlSyntax *syntax, const char *text, bool declares,
                          GArray *arguments, GError **error);
