/* PostgreSQL's cursors: one that we declare for a query, or one that a function or procedure has opened. */
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/sql/postgres_session.h"
#include "worker/artifacts/sql/postgres_value.h"

#define OUR_CURSOR "batchyard_rows"

typedef struct {
    SqlCursor base;
    GString *name;  /* quoted */
    PGresult *next; /* where the answer to the fetch that is under way will go */
    bool fetching;
} PostgresCursor;

/* Sets `column` to the one that holds a cursor, or to -1. */
static bool find_cursor_column(SqlConnection *connection, const char *text, int *column, GError **error)
{
    g_autoptr(PGresult) description = postgres_describe((Postgres *)connection, "", &(SqlSource){.text = text}, error);
    *column = -1;
    for (int i = 0; description && i < pq.nfields(description); i++) {
        if (pq.ftype(description, i) != PG_REFCURSOR)
            continue;
        if (*column >= 0)
            return fail(error, "batch.sql",
                        "it gives more than one cursor\nhint: Call it from a function that returns the one to read.");
        *column = i;
    }
    return description && (*column >= 0 || sql_is_query(&postgres_driver.syntax, text) ||
                           fail(error, "batch.sql",
                                "the procedure gives no cursor\nhint: Give it a parameter \"INOUT rows refcursor\", "
                                "open that, and pass NULL for it."));
}

static bool is_indirect(SqlConnection *connection, const char *text, bool *indirect, GError **error)
{
    int column = -1;
    bool known = find_cursor_column(connection, text, &column, error);
    *indirect = column >= 0;
    return known;
}

static bool take_over(PostgresCursor *cursor, const SqlRequest *request, int column, GError **error)
{
    g_auto(SqlRows) rows = {0};
    if (!sql_run(cursor->base.connection, request, &rows, error))
        return false;
    if (rows.count > 1)
        return fail(error, "batch.sql", "it gives %zu cursors\nhint: Choose one, with LIMIT and OFFSET.", rows.count);
    if (rows.count == 0 || sql_rows_at(&rows, 0)[column].type == BATCH_NULL)
        return fail(error, "batch.sql", "it has opened no cursor");
    sql_append_name(cursor->name, sql_rows_at(&rows, 0)[column].as.text);
    return true;
}

static bool declare(PostgresCursor *cursor, const SqlRequest *request, bool spooled, GError **error)
{
    SqlConnection *connection = cursor->base.connection;
    g_autofree char *text =
        g_strdup_printf("DECLARE " OUR_CURSOR " NO SCROLL CURSOR %s FOR %s", spooled ? "WITH HOLD" : "", request->text);
    g_string_assign(cursor->name, OUR_CURSOR);
    return sql_run(connection, &(SqlRequest){text, request->values, request->count}, NULL, error) &&
           (!spooled || sql_end(connection, true, false, error));
}

static void close_cursor(SqlCursor *base)
{
    PostgresCursor *cursor = (PostgresCursor *)base;
    /* The answer must not come to memory that is gone. */
    postgres_wait(base->connection, NULL);
    pq.clear(cursor->next);
    g_string_free(cursor->name, true);
    g_free(cursor);
}

static SqlCursor *open_cursor(SqlConnection *connection, const SqlRequest *request, bool spooled, GError **error)
{
    PostgresCursor *cursor = g_new(PostgresCursor, 1);
    *cursor = (PostgresCursor){.base = {connection}, .name = g_string_new(NULL)};
    int column = -1;
    if (find_cursor_column(connection, request->text, &column, error) && sql_begin(connection, error) &&
        (column >= 0 && !spooled ? take_over(cursor, request, column, error)
                                 : declare(cursor, request, spooled, error)))
        return &cursor->base;
    close_cursor(&cursor->base);
    return NULL;
}

static bool ask(PostgresCursor *cursor, size_t limit, GError **error)
{
    Postgres *db = (Postgres *)cursor->base.connection;
    g_autofree char *text = g_strdup_printf("FETCH %zu FROM %s", limit, cursor->name->str);
    int sent = pq.sendQueryParams(db->handle, text, 0, NULL, NULL, NULL, NULL, 0);
    cursor->fetching = true;
    return postgres_expect(db, sent, (PostgresRequest){.result = &cursor->next}, error) && postgres_dispatch(db, error);
}

/* The server works on the next part while we convert this one. */
static bool fetch(SqlCursor *base, size_t limit, SqlRows *rows, GError **error)
{
    PostgresCursor *cursor = (PostgresCursor *)base;
    if (!(cursor->fetching || ask(cursor, limit, error)) || !postgres_wait(base->connection, error))
        return false;
    g_autoptr(PGresult) result = g_steal_pointer(&cursor->next);
    if ((size_t)pq.ntuples(result) == limit && !ask(cursor, limit, error))
        return false;
    postgres_read_rows((Postgres *)base->connection, result, rows);
    return true;
}

/* These nodes take in all of their input before they give their first row. */
static bool is_wasteful(SqlConnection *connection, const SqlRequest *request, const SqlRows *rows, bool *wasteful,
                        GError **error)
{
    g_autofree char *text = g_strconcat("EXPLAIN (COSTS OFF) ", request->text, NULL);
    g_auto(SqlRows) plan = {0};
    if (!sql_query(connection, text, request->values, &plan, error))
        return false;
    *wasteful = false;
    for (size_t i = 0; i < plan.count; i++)
        *wasteful |= g_regex_match_simple("->  (Sort|HashAggregate)$", sql_rows_at(&plan, i)->as.text, 0, 0);
    return true;
}

const SqlCursorDriver postgres_cursors = {
    .open = open_cursor, .fetch = fetch, .close = close_cursor, .is_indirect = is_indirect, .is_wasteful = is_wasteful};
