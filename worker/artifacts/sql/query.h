/* query.h: the query of a sqlReader, and the SQL that we wrap around it to get a slice of its keys. No I/O. */
#pragma once
#include "worker/artifacts/sql/syntax.h"

typedef struct {
    const SqlSyntax *syntax;
    char *text;             /* with the database's own placeholders, and nothing after its last token */
    GArray *arguments;      /* of BatchValue */
    const BatchSchema *key; /* or NULL */
} SqlQuery;

/* Keys are records, and a null one sets no bound. All zeros is every row. */
typedef struct {
    BatchValue after, through;
    bool inclusive; /* it takes in `after` too */
    size_t offset, limit;
} SqlSlice;

typedef enum {
    SQL_ROWS, /* this and the next in the key's order */
    SQL_KEYS,
    SQL_COUNT,
    SQL_HEADINGS, /* and no rows */
    SQL_NULL_KEY, /* one key that has a null in it, if there is any */
    SQL_TIED_KEY, /* one key that several rows have, if there is any */
} SqlQuestion;

typedef struct {
    char *text;
    GArray *arguments;
} SqlWrapped;

SqlWrapped sql_query_wrap(const SqlQuery *query, SqlQuestion question, const SqlSlice *slice);
void sql_wrapped_clear(SqlWrapped *wrapped);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlWrapped, sql_wrapped_clear)
