/* The SQLite driver. It runs each statement as it is sent. */
#include <string.h>

#include "common/error.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/sql/sqlite_gather.h"
#include "worker/artifacts/sql/sqlite_session.h"

/* Statements */

static SqlStatement *prepare(SqlConnection *connection, const SqlSource *source, GError **error)
{
    sqlite3_stmt *handle = NULL;
    const char *rest = NULL;
    if (!sqlite_compile((Sqlite *)connection, source->text, &handle, &rest, error) ||
        !(sql_is_blank(&sqlite_driver.syntax, rest) || fail(error, "batch.sql", "only one statement is allowed"))) {
        sqlite3_finalize(handle);
        sql_blame(source, -1, error);
        return NULL;
    }
    SqliteStatement *statement = g_new0(SqliteStatement, 1);
    statement->handle = handle;
    statement->base.parameter_count = (size_t)sqlite3_bind_parameter_count(handle);
    return &statement->base;
}

static void release(SqlStatement *statement)
{
    sqlite3_finalize(((SqliteStatement *)statement)->handle);
    g_free(statement);
}

void sqlite_convert(Sqlite *db, BatchValue *value)
{
    if (value->type == BATCH_BOOL) {
        value->type = BATCH_INT;
    } else if (value_is_container(value)) {
        g_autoptr(GString) json = g_string_new(NULL);
        value_append_text(json, value);
        *value = batch_text(arena_copy(&db->texts, json->str, json->len), json->len);
    } else {
        char *text = arena_alloc(&db->texts, SCALAR_TEXT_ROOM);
        *value = batch_text(text, (size_t)(scalar_format(value, text) - text));
    }
}

static int bind_value(sqlite3_stmt *handle, int number, const BatchValue *value)
{
    switch (value->type) {
    case BATCH_INT:
        return sqlite3_bind_int64(handle, number, value->as.integer);
    case BATCH_FLOAT:
        return sqlite3_bind_double(handle, number, value->as.real);
    case BATCH_TEXT:
        return sqlite3_bind_text64(handle, number, value->as.text, value->length, SQLITE_STATIC, SQLITE_UTF8);
    case BATCH_BYTES:
        return sqlite3_bind_blob64(handle, number, value->as.text, value->length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(handle, number);
    }
}

bool sqlite_bind(SqliteStatement *statement, const BatchValue *values, GError **error)
{
    Sqlite *db = (Sqlite *)statement->base.connection;
    arena_reset(&db->texts);
    for (int i = 0, count = (int)statement->base.parameter_count; i < count; i++) {
        BatchValue value = values[i];
        if (!sqlite_make_storable(db, &value, error) ||
            (bind_value(statement->handle, i + 1, &value) != SQLITE_OK && !sqlite_fail(db, error)))
            return sql_blame(&statement->base.source, i, error);
    }
    return true;
}

static BatchValue read_value(sqlite3_value *value, Arena *arena)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return (BatchValue){0};
    if (type == SQLITE_INTEGER)
        return batch_int(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return (BatchValue){.type = BATCH_FLOAT, .as.real = sqlite3_value_double(value)};
    const void *data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    const char *copy = arena_copy(arena, data, size);
    return type == SQLITE_TEXT ? batch_text(copy, size) : batch_bytes(copy, size);
}

static void read_headings(sqlite3_stmt *handle, SqlRows *rows)
{
    SqlHeading *headings = sql_rows_head(rows, (size_t)sqlite3_column_count(handle));
    for (size_t i = 0; i < rows->width; i++) {
        const char *name = sqlite3_column_name(handle, (int)i);
        headings[i] = (SqlHeading){.name = arena_copy(&rows->arena, name, strlen(name))};
    }
}

static void read_row(sqlite3_stmt *handle, SqlRows *rows)
{
    BatchValue *values = sql_rows_add(rows);
    for (size_t i = 0; i < rows->width; i++)
        values[i] = read_value(sqlite3_column_value(handle, (int)i), &rows->arena);
}

bool sqlite_step(Sqlite *db, sqlite3_stmt *handle, size_t limit, SqlRows *rows, GError **error)
{
    /* The first step compiles the statement again if a table has changed, so its columns are known only after it. */
    int code = sqlite3_step(handle);
    if (rows)
        read_headings(handle, rows);
    for (; code == SQLITE_ROW; code = sqlite3_step(handle)) {
        if (!rows)
            continue;
        read_row(handle, rows);
        if (rows->count == limit)
            return true;
    }
    return code == SQLITE_DONE || sqlite_fail(db, error);
}

static bool run(Sqlite *db, sqlite3_stmt *handle, SqlRows *rows, GError **error)
{
    bool done = sqlite_step(db, handle, SIZE_MAX, rows, error);
    if (rows)
        db->effort = sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_VM_STEP, true);
    sqlite3_reset(handle);
    return done;
}

static bool send_values(SqlStatement *base, const BatchValue *values, SqlRows *rows, GError **error)
{
    SqliteStatement *statement = (SqliteStatement *)base;
    Sqlite *db = (Sqlite *)base->connection;
    if (!sqlite_bind(statement, values, error))
        return false;
    if (!run(db, statement->handle, rows, error))
        return sql_blame(&base->source, -1, error);
    return !base->source.fence || sqlite3_changes(db->handle) > 0 || sql_fail_fenced_out(error);
}

static bool wait_for_nothing(SqlConnection *connection, GError **error)
{
    return true;
}

/* Transactions */

static bool begin(SqlConnection *connection, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    return run(db, db->begin, NULL, error);
}

static bool commit(SqlConnection *connection, bool durable, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    if (connection->read_only)
        return run(db, db->commit, NULL, error);
    sqlite3_file *log = NULL;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    SqliteGather gather;
    sqlite_gather_begin(&gather, log);
    bool committed = run(db, db->commit, NULL, error);
    sqlite_gather_end(&gather);
    /* PRAGMA synchronous cannot change once the transaction has begun, which is before we know whether it must be
     * durable. What has left the log was synced on its way out. */
    return committed && (!durable || log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
                         fail_errno(error, "cannot sync its log"));
}

static bool roll_back(SqlConnection *connection, bool to_savepoint)
{
    if (to_savepoint)
        return sqlite_command(connection, "ROLLBACK TO " SQL_SAVEPOINT, NULL);
    return sqlite3_get_autocommit(((Sqlite *)connection)->handle) || sqlite_command(connection, "ROLLBACK", NULL);
}

/* A reader has a journal open only in WAL mode. */
static bool bars_commits(SqlConnection *connection)
{
    sqlite3 *handle = ((Sqlite *)connection)->handle;
    sqlite3_file *journal = NULL;
    sqlite3_file_control(handle, NULL, SQLITE_FCNTL_JOURNAL_POINTER, (void *)&journal);
    return sqlite3_txn_state(handle, NULL) == SQLITE_TXN_READ && !journal->pMethods;
}

/* Tables */

#define FIND_DEFERRED "SELECT 1 FROM sqlite_schema WHERE sql LIKE '%INITIALLY%DEFERRED%'"

/* SQLite's rules of type affinity. */
static SqlKeeps keeps_of(const char *declared)
{
    g_autofree char *type = g_ascii_strup(declared, -1);
    if (strstr(type, "INT"))
        return SQL_KEEPS_INT_OR_FLOAT;
    if (!*type || g_str_equal(type, "ANY") || strstr(type, "CHAR") || strstr(type, "CLOB") || strstr(type, "TEXT") ||
        strstr(type, "BLOB"))
        return SQL_KEEPS_ALL;
    bool real = strstr(type, "REAL") || strstr(type, "FLOA") || strstr(type, "DOUB");
    return real ? SQL_KEEPS_FLOAT : SQL_KEEPS_INT_OR_FLOAT;
}

static bool describe(SqlConnection *connection, const SqlName *table, SqlLayout *layout, GError **error)
{
    static const char query[] =
        "SELECT name, type, EXISTS (SELECT 1 FROM sqlite_schema s WHERE s.name = ?1 COLLATE NOCASE"
        "                           AND instr(s.sql, '/* " SQL_OUR_TABLE " */')),"
        " EXISTS (SELECT 1 FROM pragma_foreign_key_list(?1, ?2) k WHERE k.\"table\" = ?1 COLLATE NOCASE)"
        " OR EXISTS (" FIND_DEFERRED ")"
        " FROM pragma_table_xinfo(?1, ?2)";
    g_auto(SqlRows) rows = {0};
    BatchValue arguments[] = {value_of_string(table->table), value_of_string(table->schema)};
    if (!sql_query(connection, query, arguments, &rows, error))
        return false;
    *layout = (SqlLayout){.columns = g_new0(SqlColumn, rows.count), .count = rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        const BatchValue *row = sql_rows_at(&rows, i);
        layout->columns[i] =
            (SqlColumn){.name = g_strdup(row[0].as.text), .keeps = keeps_of(row[1].as.text), .loadable = true};
        layout->ours = row[2].as.integer;
        layout->checks_late = row[3].as.integer;
    }
    return true;
}

const SqlDriver sqlite_driver = {
    .schemes = (const char *const[]){"sqlite:", NULL},
    .local = true,
    .syntax = {.bracket_quotes = true, .names_ignore_case = true, .has_unlikely = true, .typed_literals = true},
    /* A column with no type keeps each value as it is given. DECIMAL would make 1.50 into 1.5. */
    .types = {[SQL_UNKNOWN] = "",
              [BATCH_BOOL] = "BOOLEAN",
              [BATCH_INT] = "INTEGER",
              [BATCH_FLOAT] = "REAL",
              [BATCH_DECIMAL] = "TEXT",
              [BATCH_DATE] = "DATE",
              [BATCH_TIMESTAMP] = "TIMESTAMP",
              [BATCH_TEXT] = "TEXT",
              [BATCH_BYTES] = "BLOB",
              [SQL_JSON] = "TEXT",
              [SQL_INSTANT] = "TIMESTAMP",
              [SQL_NUMBER] = "",
              [SQL_MIXED] = ""},
    .locate = sqlite_locate,
    .connect = sqlite_connect,
    .disconnect = sqlite_disconnect,
    .prepare = prepare,
    .release = release,
    .send = send_values,
    .command = sqlite_command,
    .wait = wait_for_nothing,
    .begin = begin,
    .commit = commit,
    .roll_back = roll_back,
    .bars_commits = bars_commits,
    .describe = describe,
    .find_deferred = FIND_DEFERRED,
    .load = sqlite_load,
    .load_threshold = 200,
    .cursors = &sqlite_cursors,
};
