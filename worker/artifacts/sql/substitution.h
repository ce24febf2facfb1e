/* substitution.h: puts the values of a job's expressions into SQL, so that they stay values. No I/O. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/syntax.h"

/* What a value outside any quotes may be, besides a value: nothing; or a plain name, or all of the SQL. */
typedef enum { SQL_BARE_IS_VALUE, SQL_BARE_MAY_BE_NAME } SqlBareValues;

/* Fails with batch.config where no quoting could keep a value from being taken for SQL. */
char *sql_substitute(const SqlSyntax *syntax, const BatchSpan *spans, size_t count, SqlBareValues bare, GError **error);
