/* sqlite_session.h: an open SQLite file, on which every wait has a deadline. */
#pragma once
#include <sqlite3.h>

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

/* Text is lent until the statement is reset, and other values until the connection's next binding. */
bool sqlite_bind(SqliteStatement *statement, const BatchValue *values, GError **error);

/* Goes on with a statement until it ends, or `rows`, which may be NULL, has `limit` rows. */
bool sqlite_step(Sqlite *db, sqlite3_stmt *handle, size_t limit, SqlRows *rows, GError **error);

extern const SqlCursorDriver sqlite_cursors;
