/* sqlite_gather.h: joins the writes of one commit. SQLite makes two system calls for each page that it adds to the log.
 */
#pragma once
#include <sqlite3.h>
#include <stdbool.h>

typedef struct {
    sqlite3_io_methods methods; /* first, so that the file leads to all this */
    const sqlite3_io_methods *original;
    sqlite3_file *log;
    sqlite3_int64 offset; /* of the bytes that are held */
    int size;
    bool page_follows;
    char bytes[120 * 1024]; /* SQLite's own method takes less than 128 KiB */
} SqliteGather;

/* Around a COMMIT, and nothing else. Whatever is still held at the end is of a commit that failed, and is dropped. */
void sqlite_gather_begin(SqliteGather *gather, sqlite3_file *log);
void sqlite_gather_end(SqliteGather *gather);
