/* substitution.h: puts the values of a job's expressions into SQL, so that they stay values. No I/O. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/sql/syntax.h"

/* What becomes of a value that stands outside any quotes. */
typedef enum { SQL_BARE_IS_VALUE, SQL_BARE_IS_SQL } SqlBareValues;

/* Fails with batch.config where no quoting could keep a value from being taken for SQL. */
char *sql_substitute(const SqlSyntax *syntax, const BatchSpan *spans, size_t count, SqlBareValues bare, GError **error);
