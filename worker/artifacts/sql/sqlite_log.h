/* sqlite_log.h: keeps a file's write-ahead log short. A thread copies it into the file while the writer goes on. */
#pragma once
#include <sqlite3.h>

typedef struct SqliteLog SqliteLog;

/* The path is lent. It starts nothing until the log has grown. */
SqliteLog *sqlite_log_new(const char *path);

/* Frees it, and closes the writer's connection. */
void sqlite_log_close(SqliteLog *log, sqlite3 *writer);

/* For after each commit of `writer`, which has left that many pages in the log. Returns SQLite's code. */
int sqlite_log_trim(SqliteLog *log, sqlite3 *writer, int pages);
