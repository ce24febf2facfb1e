/* sqlite_session.h: an open SQLite file, on which every wait has a deadline. */
#pragma once
#include <math.h>
#include <sqlite3.h>

#include "common/error.h"
#include "worker/artifacts/sql/database.h"
#include "worker/artifacts/sql/sqlite_log.h"

typedef struct {
    SqlConnection base;
    sqlite3 *handle;
    sqlite3_stmt *begin, *commit;
    Millis patience, waiting_since;
    SqliteLog *log;
    int effort;  /* the instructions that the latest query took */
    Arena texts; /* of the values that are bound */
    /* For sqlite_load(). */
    const SqlLoad *load;
    GError *load_error;
    GHashTable *load_widths; /* those that have a virtual table */
} Sqlite;

typedef struct {
    SqlStatement base;
    sqlite3_stmt *handle;
} SqliteStatement;

char *sqlite_locate(const char *url, GError **error);
SqlConnection *sqlite_connect(const SqlDatabase *database, bool read_only, GError **error);
void sqlite_disconnect(SqlConnection *connection);

bool sqlite_command(SqlConnection *connection, const char *text, GError **error);
bool sqlite_compile(Sqlite *db, const char *text, sqlite3_stmt **statement, const char **rest, GError **error);

/* Raises the connection's latest error. */
bool sqlite_fail(Sqlite *db, GError **error);

/* Replaces a value of a type that SQLite lacks. Any text that it becomes is in `texts`. */
void sqlite_convert(Sqlite *db, BatchValue *value);

/* Leaves the value null, an int, a float, text or bytes. Fails with batch.data.value. */
static inline bool sqlite_make_storable(Sqlite *db, BatchValue *value, GError **error)
{
    if (value->type == BATCH_FLOAT)
        return !isnan(value->as.real) || fail(error, "batch.data.value", "SQLite would store NaN as null");
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES)
        value->as.text = value->length ? value->as.text : ""; /* a null pointer would store null */
    else if (value->type != BATCH_INT && value->type != BATCH_NULL)
        sqlite_convert(db, value);
    return true;
}

/* Text is lent until the statement is reset, and other values until the connection's next binding. */
bool sqlite_bind(SqliteStatement *statement, const BatchValue *values, GError **error);

/* Goes on with a statement until it ends, or `rows`, which may be NULL, has `limit` rows. */
bool sqlite_step(Sqlite *db, sqlite3_stmt *handle, size_t limit, SqlRows *rows, GError **error);

bool sqlite_load(SqlConnection *connection, const SqlLoad *load, GError **error);

extern const SqlCursorDriver sqlite_cursors;
