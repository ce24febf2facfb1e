#include "worker/artifacts/sql/paging.h"

#define ROWS "batchyard_query"
#define PAGE "batchyard_page"

/* Always with the table, since SQLite takes a lone quoted name that it does not know for text. */
static void append_key(GString *sql, const SqlPaging *paging, const char *table, const char *separator)
{
    for (uint32_t i = 0; i < paging->key->count; i++) {
        g_string_append_printf(sql, "%s%s.", i ? separator : "", table);
        sql_append_name(sql, paging->key->names[i]);
    }
}

static void append_comparison(GString *sql, const SqlPaging *paging, const char *table, const char *sign,
                              size_t earlier_parameters)
{
    g_string_append_c(sql, '(');
    append_key(sql, paging, table, ", ");
    g_string_append_printf(sql, ") %s (", sign);
    for (uint32_t i = 0; i < paging->key->count; i++) {
        g_string_append(sql, i ? ", " : "");
        sql_append_parameter(sql, paging->syntax, earlier_parameters + i + 1);
    }
    g_string_append_c(sql, ')');
}

char *sql_page_text(const SqlPaging *paging, bool resumes, size_t limit)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "WITH " PAGE " AS (SELECT * FROM (%s) AS " ROWS, paging->query);
    if (resumes) {
        g_string_append(sql, " WHERE ");
        append_comparison(sql, paging, ROWS, ">=", paging->parameter_count);
    }
    g_string_append(sql, " ORDER BY ");
    append_key(sql, paging, ROWS, ", ");

    /* Ranked outside the limit, so that the work follows the page's size. */
    g_string_append_printf(sql, " LIMIT %zu) SELECT *, rank() OVER (ORDER BY ", limit);
    append_key(sql, paging, PAGE, ", ");
    g_string_append(sql, "), ");
    if (resumes)
        append_comparison(sql, paging, PAGE, "=", paging->parameter_count + paging->key->count);
    else
        g_string_append_c(sql, '0');
    g_string_append(sql, " FROM " PAGE " ORDER BY ");
    append_key(sql, paging, PAGE, ", ");
    return g_string_free(sql, false);
}

char *sql_null_key_text(const SqlPaging *paging)
{
    GString *sql = g_string_new("SELECT ");
    append_key(sql, paging, ROWS, ", ");
    g_string_append_printf(sql, " FROM (%s) AS " ROWS " WHERE ", paging->query);
    append_key(sql, paging, ROWS, " IS NULL OR ");
    g_string_append(sql, " IS NULL LIMIT 1");
    return g_string_free(sql, false);
}
