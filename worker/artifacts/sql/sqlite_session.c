#include "worker/artifacts/sql/sqlite_session.h"

#include <string.h>

#include "common/error.h"
#include "common/path.h"

enum {
    LOG_PATIENCE = 100, /* milliseconds for which trimming the log waits for other connections */
    LONGEST_NAP = 1000, /* microseconds between tries for a lock */
    INSTRUCTIONS_BETWEEN_CHECKS = 100000,
};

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

bool sqlite_fail(Sqlite *db, GError **error)
{
    int code = sqlite3_errcode(db->handle), system_code = sqlite3_system_errno(db->handle);
    if (sql_is_cancelled(db->base.database))
        return sql_fail_cancelled(error);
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
    if (clock_monotonic() - db->waiting_since > db->patience || sql_is_cancelled(db->base.database))
        return false;
    g_usleep((gulong)g_random_int_range(LONGEST_NAP / 10, LONGEST_NAP));
    return true;
}

static int trim_log(void *self, sqlite3 *handle, const char *schema, int pages)
{
    Sqlite *db = self;
    db->patience = LOG_PATIENCE;
    int code = sqlite_log_trim(db->log, handle, pages);
    db->patience = db->base.database->timeout;
    return code;
}

/* Connections */

char *sqlite_locate(const char *url, GError **error)
{
    const char *path = strchr(url, ':') + 1;
    bool has_host = g_str_has_prefix(path, "//") && path[2] != '/';
    if (!*path || has_host || g_str_equal(path, ":memory:")) {
        fail(error, "batch.config", "the url \"%s\" names no file\nhint: Write sqlite:PATH, as in sqlite:pay.db.", url);
        return NULL;
    }
    return path_resolve(path, NULL);
}

bool sqlite_command(SqlConnection *connection, const char *text, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    return sqlite3_exec(db->handle, text, NULL, NULL, NULL) == SQLITE_OK || sqlite_fail(db, error);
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
        if (sqlite3_errcode(db->handle) != SQLITE_BUSY || clock_monotonic() > deadline || !nap(db, 0))
            return sqlite_fail(db, error);
    }
    sqlite3_wal_hook(db->handle, trim_log, db);
    return is_wal || fail(error, "batch.io", "the file cannot have a write-ahead log\nhint: Keep it on a local disk.");
}

bool sqlite_compile(Sqlite *db, const char *text, sqlite3_stmt **statement, const char **rest, GError **error)
{
    return sqlite3_prepare_v3(db->handle, text, -1, SQLITE_PREPARE_PERSISTENT, statement, rest) == SQLITE_OK ||
           sqlite_fail(db, error);
}

static int is_cancelled(void *self)
{
    return sql_is_cancelled(((Sqlite *)self)->base.database);
}

static bool open_file(Sqlite *db, GError **error)
{
    bool writes = !db->base.read_only;
    /* With SQLITE_OPEN_READONLY it would make a log and never remove it. A file that we may not write opens anyway. */
    int access = SQLITE_OPEN_READWRITE | (writes ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(db->base.database->address, &db->handle, access | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return sqlite_fail(db, error);
    sqlite3_busy_handler(db->handle, nap, db);
    if (db->base.database->cancelled)
        sqlite3_progress_handler(db->handle, INSTRUCTIONS_BETWEEN_CHECKS, is_cancelled, db);
    const char *settings = writes ? "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON" : "PRAGMA query_only = ON";
    if ((writes && !use_wal(db, error)) || !sqlite_command(&db->base, settings, error))
        return false;
    return sqlite_compile(db, writes ? "BEGIN IMMEDIATE" : "BEGIN", &db->begin, NULL, error) &&
           sqlite_compile(db, "COMMIT", &db->commit, NULL, error);
}

void sqlite_disconnect(SqlConnection *connection)
{
    Sqlite *db = (Sqlite *)connection;
    sqlite3_finalize(db->begin);
    sqlite3_finalize(db->commit);
    sqlite_log_close(db->log, db->handle);
    g_hash_table_unref(db->load_widths);
    arena_clear(&db->texts);
    g_free(db);
}

SqlConnection *sqlite_connect(const SqlDatabase *database, bool read_only, GError **error)
{
    Sqlite *db = g_new0(Sqlite, 1);
    db->base = (SqlConnection){.database = database, .driver = &sqlite_driver, .read_only = read_only};
    db->patience = database->timeout;
    db->load_widths = g_hash_table_new(NULL, NULL);
    db->log = sqlite_log_new(database->address);
    if (open_file(db, error))
        return &db->base;
    sqlite_disconnect(&db->base);
    return NULL;
}
