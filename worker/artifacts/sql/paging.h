/* paging.h: the queries that sqlReader wraps around the user's. No I/O. */
#pragma once
#include "worker/artifacts/sql/syntax.h"

typedef struct {
    const SqlSyntax *syntax;
    const char *query; /* with the database's own placeholders, and nothing after its last token */
    size_t parameter_count;
    const BatchSchema *key;
} SqlPaging;

/* A page has these columns after the query's own, so that the database says which keys are equal. */
enum {
    SQL_PAGE_RANK,    /* the same in rows whose keys are equal */
    SQL_PAGE_IS_LAST, /* whether the key equals the last one read */
    SQL_PAGE_EXTRAS,
};

/* The first `limit` rows in the key's order. One that `resumes` starts at the last key read, and takes that key twice
 * after the query's own parameters. */
char *sql_page_text(const SqlPaging *paging, bool resumes, size_t limit);

/* The key of one row that has a null in it, if there is any. */
char *sql_null_key_text(const SqlPaging *paging);
