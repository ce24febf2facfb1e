/* SQLite's cursors: a statement that is stepped a part at a time. */
#include "worker/artifacts/sql/sqlite_session.h"

#define SPOOL "temp.batchyard_spool"

typedef struct {
    SqlCursor base;
    SqliteStatement *statement;
} SqliteCursor;

/* The columns have no types, so that they keep each value as it is. */
static bool spool(SqliteStatement *query, const SqlRequest *request, GError **error)
{
    g_autoptr(GString) create = g_string_new("PRAGMA query_only = OFF; CREATE TABLE " SPOOL " (");
    for (int i = 0; i < sqlite3_column_count(query->handle); i++) {
        g_string_append(create, i ? ", " : "");
        sql_append_name(create, sqlite3_column_name(query->handle, i));
    }
    g_string_append_c(create, ')');
    g_autofree char *insert = g_strconcat("INSERT INTO " SPOOL " ", request->text, NULL);
    return sql_command(query->base.connection, create->str, error) &&
           sql_query(query->base.connection, insert, request->values, NULL, error) &&
           sql_command(query->base.connection, "PRAGMA query_only = ON", error);
}

static SqlCursor *open_cursor(SqlConnection *connection, const SqlRequest *request, bool spooled, GError **error)
{
    SqliteStatement *statement = (SqliteStatement *)sql_prepare_request(connection, request, error);
    if (!statement)
        return NULL;
    g_autoptr(SqlStatement) query = &statement->base;
    if (!(spooled ? spool(statement, request, error) : sqlite_bind(statement, request->values, error)))
        return NULL;
    /* With no index to go by, a scan gives the rows in the order in which they were added. */
    SqlSource scan = {.text = "SELECT * FROM " SPOOL};
    statement = (SqliteStatement *)(spooled ? sql_prepare(connection, &scan, error) : g_steal_pointer(&query));
    if (!statement)
        return NULL;
    SqliteCursor *cursor = g_new(SqliteCursor, 1);
    *cursor = (SqliteCursor){{connection}, statement};
    return &cursor->base;
}

static bool fetch(SqlCursor *cursor, size_t limit, SqlRows *rows, GError **error)
{
    return sqlite_step((Sqlite *)cursor->connection, ((SqliteCursor *)cursor)->statement->handle, limit, rows, error);
}

static void close_cursor(SqlCursor *cursor)
{
    sql_statement_free(&((SqliteCursor *)cursor)->statement->base);
    g_free(cursor);
}

/* The plan would not tell: SQLite may use the key's index, and yet start at a bound of the user's and not at ours. */
static bool is_wasteful(SqlConnection *connection, const SqlRequest *request, const SqlRows *rows, bool *wasteful,
                        GError **error)
{
    enum { INSTRUCTIONS_A_ROW = 10, TOLERANCE = 10 };
    size_t needed = rows->count * (rows->width + INSTRUCTIONS_A_ROW);
    *wasteful = (unsigned)((Sqlite *)connection)->effort > TOLERANCE * needed;
    return true;
}

const SqlCursorDriver sqlite_cursors = {
    .open = open_cursor, .fetch = fetch, .close = close_cursor, .is_wasteful = is_wasteful};
