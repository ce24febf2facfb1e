/* The SQLite driver. It runs each statement as it is sent. */
#include <fcntl.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/path.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/sql/database.h"

enum {
    LOG_PAGES = 8192,   /* how far the write-ahead log grows before it is copied into the file */
    LOG_SLICE = 512,    /* pages of it that are handed to the disk at a time */
    LOG_PATIENCE = 100, /* milliseconds for which that copy waits for other connections */
    LONGEST_NAP = 1000, /* microseconds between tries for a lock */
};

typedef struct {
    SqlConnection base;
    sqlite3 *handle;
    sqlite3_stmt *begin, *commit;
    Millis patience, waiting_since;
    int log_limit, log_slice;
    Arena texts; /* of the values that are bound */
} Sqlite;

typedef struct {
    SqlStatement base;
    sqlite3_stmt *handle;
} SqliteStatement;

/* Errors and locks */

static const char *class_of(int code)
{
    switch (code) {
    case SQLITE_CONSTRAINT:
        return "batch.data.constraint";
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return "batch.data.value";
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_PERM:
    case SQLITE_READONLY:
        return "batch.io";
    default:
        return "batch.sql";
    }
}

static bool fail_sqlite(Sqlite *db, GError **error)
{
    int code = sqlite3_errcode(db->handle), system_code = sqlite3_system_errno(db->handle);
    if (code == SQLITE_BUSY)
        return fail(error, SQL_LOCKED,
                    "another program kept the file locked for %g s\nhint: End its transaction, or the program if it "
                    "is frozen.",
                    (double)db->patience / 1000);
    if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system_code)
        return fail(error, class_of(code), "%s: %s", sqlite3_errmsg(db->handle), g_strerror(system_code));
    return fail(error, class_of(code), "%s", sqlite3_errmsg(db->handle));
}

/* SQLite's own handler sleeps ever longer, so whoever has waited longest is the least likely to get the lock. With
 * short naps of random length, every waiter has the same chance whenever the holder is between two chunks. */
static int nap(void *self, int tries)
{
    Sqlite *db = self;
    if (tries == 0)
        db->waiting_since = clock_monotonic();
    if (clock_monotonic() - db->waiting_since > db->patience)
        return false;
    g_usleep((gulong)g_random_int_range(LONGEST_NAP / 10, LONGEST_NAP));
    return true;
}

/* Lets the disk work while we do, so that the next sync finds little left. Closing a second descriptor would drop our
 * locks on the database's own file, but its log has none. */
static void start_writing_log(sqlite3 *handle)
{
    int log = open(sqlite3_filename_wal(sqlite3_db_filename(handle, "main")), O_RDONLY | O_CLOEXEC);
    if (log < 0)
        return;
    sync_file_range(log, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(log);
}

/* SQLite's automatic checkpoint does not hold other writers off, so with two of them the log would never start over.
 * This one does. A long reader can still defeat it; then it is not tried again at every commit. */
static int trim_log(void *self, sqlite3 *handle, const char *schema, int pages)
{
    Sqlite *db = self;
    if (pages / LOG_SLICE != db->log_slice)
        start_writing_log(handle);
    db->log_slice = pages / LOG_SLICE;
    if (pages < LOG_PAGES)
        db->log_limit = LOG_PAGES;
    if (pages < db->log_limit)
        return SQLITE_OK;
    db->patience = LOG_PATIENCE;
    int code = sqlite3_wal_checkpoint_v2(handle, schema, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    db->patience = db->base.database->timeout;
    db->log_limit = pages + LOG_PAGES;
    return code == SQLITE_BUSY ? SQLITE_OK : code;
}

/* Connections */

static char *locate(const char *url, GError **error)
{
    const char *path = strchr(url, ':') + 1;
    bool has_host = g_str_has_prefix(path, "//") && path[2] != '/';
    if (!*path || has_host || g_str_equal(path, ":memory:")) {
        fail(error, "batch.config", "the url \"%s\" names no file\nhint: Write sqlite:PATH, as in sqlite:pay.db.", url);
        return NULL;
    }
    return path_resolve(path, NULL);
}

static bool command(SqlConnection *connection, const char *text, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    return sqlite3_exec(db->handle, text, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(db, error);
}

static int note_wal(void *is_wal, int count, char **values, char **names)
{
    *(bool *)is_wal = g_strcmp0(values[0], "wal") == 0;
    return SQLITE_OK;
}

static bool use_wal(Sqlite *db, GError **error)
{
    /* The switch can fail as busy without asking the busy handler. */
    bool is_wal = false;
    Millis deadline = clock_monotonic() + db->patience;
    while (sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", note_wal, &is_wal, NULL) != SQLITE_OK) {
        if (sqlite3_errcode(db->handle) != SQLITE_BUSY || clock_monotonic() > deadline)
            return fail_sqlite(db, error);
        nap(db, 0);
    }
    sqlite3_wal_hook(db->handle, trim_log, db);
    return is_wal || fail(error, "batch.io", "the file cannot have a write-ahead log\nhint: Keep it on a local disk.");
}

static bool compile(Sqlite *db, const char *text, sqlite3_stmt **statement, const char **rest, GError **error)
{
    return sqlite3_prepare_v3(db->handle, text, -1, SQLITE_PREPARE_PERSISTENT, statement, rest) == SQLITE_OK ||
           fail_sqlite(db, error);
}

static bool open_file(Sqlite *db, GError **error)
{
    bool writes = !db->base.read_only;
    int access = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(db->base.database->address, &db->handle, access | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return fail_sqlite(db, error);
    sqlite3_busy_handler(db->handle, nap, db);
    if (writes &&
        !(use_wal(db, error) && command(&db->base, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON", error)))
        return false;
    return compile(db, writes ? "BEGIN IMMEDIATE" : "BEGIN", &db->begin, NULL, error) &&
           compile(db, "COMMIT", &db->commit, NULL, error);
}

static void disconnect(SqlConnection *connection)
{
    Sqlite *db = (Sqlite *)connection;
    sqlite3_finalize(db->begin);
    sqlite3_finalize(db->commit);
    sqlite3_close(db->handle);
    arena_clear(&db->texts);
    g_free(db);
}

static SqlConnection *connect_to(const SqlDatabase *database, bool read_only, GError **error)
{
    Sqlite *db = g_new0(Sqlite, 1);
    db->base = (SqlConnection){.database = database, .driver = &sqlite_driver, .read_only = read_only};
    db->patience = database->timeout;
    db->log_limit = LOG_PAGES;
    if (open_file(db, error))
        return &db->base;
    disconnect(&db->base);
    return NULL;
}

/* Statements */

static SqlStatement *prepare(SqlConnection *connection, const SqlSource *source, GError **error)
{
    sqlite3_stmt *handle = NULL;
    const char *rest = NULL;
    if (!compile((Sqlite *)connection, source->text, &handle, &rest, error) ||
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

static int bind_as_text(Sqlite *db, sqlite3_stmt *handle, int number, const BatchValue *value)
{
    if (value_is_container(value)) {
        GString *json = g_string_new(NULL);
        value_append_text(json, value);
        size_t size = json->len;
        return sqlite3_bind_text64(handle, number, g_string_free(json, false), size, g_free, SQLITE_UTF8);
    }
    char *text = arena_alloc(&db->texts, SCALAR_TEXT_ROOM);
    return sqlite3_bind_text(handle, number, text, (int)(scalar_format(value, text) - text), SQLITE_STATIC);
}

static int bind_value(Sqlite *db, sqlite3_stmt *handle, int number, const BatchValue *value)
{
    switch (value->type) {
    case BATCH_NULL:
        return sqlite3_bind_null(handle, number);
    case BATCH_BOOL:
    case BATCH_INT:
        return sqlite3_bind_int64(handle, number, value->as.integer);
    case BATCH_FLOAT:
        return sqlite3_bind_double(handle, number, value->as.real);
    case BATCH_TEXT: /* a null pointer would bind null */
        return sqlite3_bind_text64(handle, number, value->length ? value->as.text : "", value->length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case BATCH_BYTES:
        return sqlite3_bind_blob64(handle, number, value->length ? value->as.text : "", value->length, SQLITE_STATIC);
    default:
        return bind_as_text(db, handle, number, value);
    }
}

static bool bind_all(Sqlite *db, SqliteStatement *statement, const BatchValue *values, GError **error)
{
    arena_reset(&db->texts);
    for (int i = 0, count = (int)statement->base.parameter_count; i < count; i++) {
        if (values[i].type == BATCH_FLOAT && isnan(values[i].as.real))
            fail(error, "batch.data.value", "SQLite would store NaN as null");
        else if (bind_value(db, statement->handle, i + 1, &values[i]) != SQLITE_OK)
            fail_sqlite(db, error);
        else
            continue;
        return sql_blame(&statement->base.source, i, error);
    }
    return true;
}

static BatchValue read_value(sqlite3_stmt *handle, int index, Arena *arena)
{
    int type = sqlite3_column_type(handle, index);
    if (type == SQLITE_NULL)
        return (BatchValue){0};
    if (type == SQLITE_INTEGER)
        return batch_int(sqlite3_column_int64(handle, index));
    if (type == SQLITE_FLOAT)
        return (BatchValue){.type = BATCH_FLOAT, .as.real = sqlite3_column_double(handle, index)};
    const void *data = type == SQLITE_TEXT ? sqlite3_column_text(handle, index) : sqlite3_column_blob(handle, index);
    size_t size = (size_t)sqlite3_column_bytes(handle, index);
    const char *copy = arena_copy(arena, data, size);
    return type == SQLITE_TEXT ? batch_text(copy, size) : batch_bytes(copy, size);
}

static void read_row(sqlite3_stmt *handle, SqlRows *rows)
{
    int count = sqlite3_column_count(handle);
    if (rows->count == 0) {
        const char **names = ARENA_NEW(&rows->arena, const char *, count);
        for (int i = 0; i < count; i++)
            names[i] = sqlite3_column_name(handle, i);
        rows->schema = batch_schema(names, (size_t)count);
    }
    BatchValue *values = sql_rows_add(rows);
    for (int i = 0; i < count; i++)
        values[i] = read_value(handle, i, &rows->arena);
}

static bool run(Sqlite *db, sqlite3_stmt *handle, SqlRows *rows, GError **error)
{
    int code = 0;
    while ((code = sqlite3_step(handle)) == SQLITE_ROW)
        if (rows)
            read_row(handle, rows);
    bool done = code == SQLITE_DONE || fail_sqlite(db, error);
    sqlite3_reset(handle);
    return done;
}

static bool send_values(SqlStatement *base, const BatchValue *values, SqlRows *rows, GError **error)
{
    SqliteStatement *statement = (SqliteStatement *)base;
    Sqlite *db = (Sqlite *)base->connection;
    if (!bind_all(db, statement, values, error))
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

/* PRAGMA synchronous cannot change once the transaction has begun, which is before we know whether it must be durable.
 * What has left the log was synced on its way out. */
static bool sync_log(Sqlite *db, GError **error)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    return log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK || fail_errno(error, "cannot sync its log");
}

static bool commit(SqlConnection *connection, bool durable, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    return run(db, db->commit, NULL, error) && (!durable || sync_log(db, error));
}

static bool roll_back(SqlConnection *connection, bool to_savepoint)
{
    if (to_savepoint)
        return command(connection, "ROLLBACK TO " SQL_SAVEPOINT, NULL);
    return sqlite3_get_autocommit(((Sqlite *)connection)->handle) || command(connection, "ROLLBACK", NULL);
}

/* Tables */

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
        "                           AND instr(s.sql, '/* " SQL_OUR_TABLE " */'))"
        " FROM pragma_table_xinfo(?1, ?2)";
    g_auto(SqlRows) rows = {0};
    BatchValue arguments[] = {value_of_string(table->table), value_of_string(table->schema)};
    if (!sql_query(connection, query, arguments, &rows, error))
        return false;
    *layout = (SqlLayout){.columns = g_new0(SqlColumn, rows.count), .count = rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        const BatchValue *row = sql_rows_at(&rows, i);
        layout->columns[i] = (SqlColumn){.name = g_strdup(row[0].as.text), .keeps = keeps_of(row[1].as.text)};
        layout->ours = row[2].as.integer;
    }
    return true;
}

const SqlDriver sqlite_driver = {
    .schemes = (const char *const[]){"sqlite:", NULL},
    .local = true,
    .syntax = {.bracket_quotes = true, .names_ignore_case = true},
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
    .locate = locate,
    .connect = connect_to,
    .disconnect = disconnect,
    .prepare = prepare,
    .release = release,
    .send = send_values,
    .command = command,
    .wait = wait_for_nothing,
    .begin = begin,
    .commit = commit,
    .roll_back = roll_back,
    .describe = describe,
};
