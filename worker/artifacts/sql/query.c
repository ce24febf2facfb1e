#include "worker/artifacts/sql/query.h"

#define ROWS "batchyard_query"

/* Always with the table, since SQLite takes a lone quoted name that it does not know for text. */
static void append_key(GString *sql, const SqlQuery *query, const char *before, const char *separator,
                       const char *after)
{
    g_string_append(sql, before);
    for (uint32_t i = 0; i < query->key->count; i++) {
        g_string_append_printf(sql, "%s" ROWS ".", i ? separator : "");
        sql_append_name(sql, query->key->names[i]);
    }
    g_string_append(sql, after);
}

static void append_bound(GString *sql, const SqlQuery *query, const char *sign, const BatchValue *key,
                         GArray *arguments)
{
    if (key->type == BATCH_NULL)
        return;
    g_string_append(sql, arguments->len > query->arguments->len ? " AND " : " WHERE ");
    /* Where the query has a bound of its own, SQLite must be told that ours is the one to start at. */
    append_key(sql, query, query->syntax->has_unlikely ? "unlikely((" : "((", ", ", ") ");
    g_string_append_printf(sql, "%s (", sign);
    for (uint32_t i = 0; i < key->length; i++) {
        g_string_append(sql, i ? ", " : "");
        g_array_append_val(arguments, key->as.many.values[i]);
        sql_append_parameter(sql, query->syntax, arguments->len);
    }
    g_string_append(sql, "))");
}

static void append_source(GString *sql, const SqlQuery *query, const SqlSlice *slice, GArray *arguments)
{
    g_string_append_printf(sql, " FROM (%s) AS " ROWS, query->text);
    append_bound(sql, query, slice->inclusive ? ">=" : ">", &slice->after, arguments);
    append_bound(sql, query, "<=", &slice->through, arguments);
}

static void append_order(GString *sql, const SqlQuery *query, const SqlSlice *slice)
{
    append_key(sql, query, " ORDER BY ", ", ", "");
    if (slice->limit)
        g_string_append_printf(sql, " LIMIT %zu OFFSET %zu", slice->limit, slice->offset);
}

SqlWrapped sql_query_wrap(const SqlQuery *query, SqlQuestion question, const SqlSlice *slice)
{
    GArray *arguments = g_array_copy(query->arguments);
    GString *sql = g_string_new("SELECT ");
    if (question == SQL_ROWS || question == SQL_HEADINGS || question == SQL_COUNT)
        g_string_append(sql, question == SQL_COUNT ? "count(*)" : "*");
    else
        append_key(sql, query, "", ", ", "");

    if (question == SQL_TIED_KEY && slice->limit) {
        g_string_append(sql, " FROM (SELECT *");
        append_source(sql, query, slice, arguments);
        append_order(sql, query, slice);
        g_string_append(sql, ") AS " ROWS);
    } else {
        append_source(sql, query, slice, arguments);
    }

    if (question == SQL_ROWS || question == SQL_KEYS)
        append_order(sql, query, slice);
    else if (question == SQL_HEADINGS)
        g_string_append(sql, " LIMIT 0");
    else if (question == SQL_NULL_KEY)
        append_key(sql, query, " WHERE ", " IS NULL OR ", " IS NULL LIMIT 1");
    else if (question == SQL_TIED_KEY)
        append_key(sql, query, " GROUP BY ", ", ", " HAVING count(*) > 1 LIMIT 1");
    return (SqlWrapped){g_string_free(sql, false), arguments};
}

void sql_wrapped_clear(SqlWrapped *wrapped)
{
    g_free(wrapped->text);
    g_array_unref(wrapped->arguments);
}
