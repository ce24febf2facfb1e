#include "worker/artifacts/sql/sqlite_log.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

/* In pages. */
enum {
    SLICE = 1024,       /* the growth that is worth a copy */
    USUAL_SIZE = 16384, /* from here on the log starts over, at a moment when the thread has caught up */
    LEEWAY = 16384,     /* how much further it may grow before the writer waits for that */
};

struct SqliteLog {
    const char *path;
    GThreadPool *copier;
    sqlite3 *handle; /* the thread's own */
    GMutex copying;
    int limit, last_asked;
};

/* An error will come again in the writer's own copy, which reports it. */
static void copy_slice(void *self, void *unused)
{
    SqliteLog *log = self;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->copying);
    /* It wakes after each of its syncs, and must not then push the writer off its core. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    /* A connection finds the log only once it has read something. */
    if (!log->handle && sqlite3_open_v2(log->path, &log->handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        sqlite3_exec(log->handle, "PRAGMA synchronous = NORMAL; PRAGMA schema_version", NULL, NULL, NULL);
    if (sqlite3_wal_checkpoint_v2(log->handle, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL) != SQLITE_OK)
        return;
    /* SQLite leaves this until the whole log is copied, and so to the writer. */
    sqlite3_file *file = NULL;
    sqlite3_file_control(log->handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

SqliteLog *sqlite_log_new(const char *path)
{
    SqliteLog *log = g_new(SqliteLog, 1);
    *log = (SqliteLog){.path = path, .limit = USUAL_SIZE};
    g_mutex_init(&log->copying);
    return log;
}

static void *close_file(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
    return NULL;
}

/* The last connection removes the log, and the system takes long to free a large file. It does so once nobody has that
 * open, which we leave to a thread. SQLite has no locks on the log that closing it could drop. */
void sqlite_log_close(SqliteLog *log, sqlite3 *writer)
{
    if (log->copier)
        g_thread_pool_free(log->copier, true, true);
    int held = log->copier ? open(sqlite3_filename_wal(sqlite3_db_filename(writer, "main")), O_RDONLY | O_CLOEXEC) : -1;
    sqlite3_close(log->handle);
    sqlite3_close(writer);
    if (held >= 0)
        g_thread_unref(g_thread_new("sqlite log", close_file, GINT_TO_POINTER(held)));
    g_mutex_clear(&log->copying);
    g_free(log);
}

static void ask_for_copy(SqliteLog *log, int pages)
{
    if (pages - log->last_asked < SLICE)
        return;
    log->last_asked = pages;
    if (!log->copier)
        log->copier = g_thread_pool_new(copy_slice, NULL, 1, true, NULL);
    if (g_thread_pool_unprocessed(log->copier) == 0)
        g_thread_pool_push(log->copier, log, NULL);
}

/* The log starts over only if all of it is copied before the next commit, so the last part is copied here, holding
 * other writers off. A long reader can still defeat that; then it is not tried again at every commit. */
int sqlite_log_trim(SqliteLog *log, sqlite3 *writer, int pages)
{
    if (pages < log->last_asked) {
        log->limit = USUAL_SIZE;
        log->last_asked = 0;
    }
    if (pages < log->limit) {
        ask_for_copy(log, pages);
        return SQLITE_OK;
    }
    if (pages >= log->limit + LEEWAY)
        g_mutex_lock(&log->copying);
    else if (!g_mutex_trylock(&log->copying))
        return SQLITE_OK;
    int code = sqlite3_wal_checkpoint_v2(writer, "main", SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    g_mutex_unlock(&log->copying);
    log->last_asked = pages;
    log->limit = pages + USUAL_SIZE;
    return code == SQLITE_BUSY ? SQLITE_OK : code;
}
