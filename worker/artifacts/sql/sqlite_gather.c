#include "worker/artifacts/sql/sqlite_gather.h"

#include <string.h>

/* From SQLite's file format: a frame is this header and a page, and the mark is zero in all but a commit's last. */
enum { HEADER_SIZE = 24, COMMIT_MARK_OFFSET = 4, COMMIT_MARK_SIZE = 4 };

static int flush(SqliteGather *gather)
{
    int size = gather->size;
    gather->size = 0;
    return size ? gather->original->xWrite(gather->log, gather->bytes, size, gather->offset) : SQLITE_OK;
}

/* Only frames before the last are held. So all is written, and any error is SQLite's to see, before the commit counts.
 */
static int write_gathering(sqlite3_file *log, const void *data, int size, sqlite3_int64 offset)
{
    SqliteGather *gather = (SqliteGather *)log->pMethods;
    bool adjoins = offset == gather->offset + gather->size;
    bool is_page = gather->page_follows && adjoins;
    gather->page_follows =
        size == HEADER_SIZE && memcmp((const char *)data + COMMIT_MARK_OFFSET, "\0\0\0", COMMIT_MARK_SIZE) == 0;
    bool holds = is_page || gather->page_follows;
    int code = holds && adjoins && gather->size + size <= (int)sizeof gather->bytes ? SQLITE_OK : flush(gather);
    if (code != SQLITE_OK || !holds)
        return code != SQLITE_OK ? code : gather->original->xWrite(log, data, size, offset);
    if (gather->size == 0)
        gather->offset = offset;
    memcpy(gather->bytes + gather->size, data, (size_t)size);
    gather->size += size;
    return SQLITE_OK;
}

void sqlite_gather_begin(SqliteGather *gather, sqlite3_file *log)
{
    gather->log = log;
    gather->original = log->pMethods;
    gather->methods = *log->pMethods;
    gather->methods.xWrite = write_gathering;
    gather->size = 0;
    gather->page_follows = false;
    log->pMethods = &gather->methods;
}

void sqlite_gather_end(SqliteGather *gather)
{
    gather->log->pMethods = gather->original;
}
