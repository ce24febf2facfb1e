#include "worker/artifacts/command/outlets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/artifacts/command/proc.h"

static bool is_log(const struct stat *pipe, const int log[2])
{
    struct stat ours;
    for (size_t i = 0; i < 2; i++)
        if (fstat(log[i], &ours) == 0 && ours.st_dev == pipe->st_dev && ours.st_ino == pipe->st_ino)
            return true;
    return false;
}

static OutletKind kind_of(mode_t mode, int64_t flags, bool is_stderr)
{
    if (S_ISSOCK(mode))
        return OUTLET_SOCKET;
    if (is_stderr)
        return OUTLET_LOG;
    return flags & O_APPEND || (flags & O_ACCMODE) == O_WRONLY ? OUTLET_STREAM : OUTLET_DATABASE;
}

/* SQLite keeps these two beside a database for as long as that is open. */
static bool is_companion(const char *name)
{
    return g_str_has_suffix(name, "-wal") || g_str_has_suffix(name, "-shm");
}

static void add_outlet(Outlets *outlets, const char *link, Outlet outlet, bool appends)
{
    g_autofree char *name = g_file_read_link(link, NULL);
    if (!name || (outlet.kind == OUTLET_DATABASE && is_companion(name)))
        return;
    if (outlet.kind == OUTLET_STREAM && !appends)
        g_ptr_array_add(outlets->overwritten, g_strdup(name));
    else if (outlet.kind == OUTLET_STREAM && !outlets->appended)
        outlets->appended = g_strdup(name);
    const Outlet *same = g_hash_table_lookup(outlets->open, name);
    if (same)
        outlet = (Outlet){MAX(outlet.kind, same->kind), MAX(outlet.offset, same->offset)};
    g_hash_table_insert(outlets->open, g_steal_pointer(&name), g_memdup2(&outlet, sizeof outlet));
}

/* Returns whether it leads to another process. */
static bool add_descriptor(Outlets *outlets, pid_t pid, const char *fd, const int log[2])
{
    g_autofree char *info_name = g_strconcat("fdinfo/", fd, NULL), *link = g_strdup_printf("/proc/%d/fd/%s", pid, fd);
    ProcFile info;
    proc_read(pid, PROC_WHOLE, info_name, &info);
    int64_t flags = proc_number(&info, "flags:");
    struct stat status;
    if ((flags & O_ACCMODE) == O_RDONLY || stat(link, &status) != 0)
        return false;
    OutletKind kind = kind_of(status.st_mode, flags, strtol(fd, NULL, 10) == STDERR_FILENO);
    if (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode))
        add_outlet(outlets, link, (Outlet){kind, proc_number(&info, "pos:")}, flags & O_APPEND);
    outlets->has_device |= S_ISCHR(status.st_mode);
    return S_ISFIFO(status.st_mode) && !is_log(&status, log);
}

static void add_process(Outlets *outlets, pid_t pid, const int log[2])
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) fds = g_dir_open(path, 0, NULL);
    bool feeds_another = false;
    for (const char *fd = NULL; fds && (fd = g_dir_read_name(fds));)
        feeds_another |= add_descriptor(outlets, pid, fd, log);
    ProcFile whole, own;
    outlets->is_partial |= !proc_read(pid, PROC_WHOLE, "io", &whole);
    outlets->has_pipeline |= feeds_another;
    outlets->stored += proc_number(&whole, "\nwrite_bytes:");
    if (feeds_another)
        return;
    proc_read(pid, pid, "io", &own);
    outlets->read += proc_number(&own, "rchar:");
    outlets->written += proc_number(&own, "wchar:");
    outlets->delegated += proc_number(&whole, "wchar:") - proc_number(&own, "wchar:");
}

static void add_descendants(Outlets *outlets, pid_t pid, const int log[2])
{
    ProcFile children;
    proc_read(pid, pid, "children", &children);
    char *at = children.text;
    for (pid_t child = 0; (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        add_process(outlets, child, log);
        add_descendants(outlets, child, log);
    }
}

void outlets_look(Outlets *outlets, pid_t pid, const int log[2], int64_t logged)
{
    outlets_clear(outlets);
    outlets->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    outlets->overwritten = g_ptr_array_new_with_free_func(g_free);
    outlets->written = -logged;
    add_descendants(outlets, pid, log);
}

void outlets_clear(Outlets *outlets)
{
    g_clear_pointer(&outlets->open, g_hash_table_unref);
    g_clear_pointer(&outlets->overwritten, g_ptr_array_unref);
    g_free(outlets->appended);
    *outlets = (Outlets){0};
}

/* Every stream must have grown, since one that does may be only a log of what another holds back. */
bool outlets_show_item(const Outlets *before, const Outlets *after, int64_t size)
{
    int64_t own = after->written - before->written, delegated = after->delegated - before->delegated;
    /* A process that has read more than the item may have read back all that its children wrote. */
    int64_t elsewhere = own + (after->read - before->read <= size ? delegated : 0);
    int streams = 0, databases = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, after->open);
    for (void *name = NULL, *found = NULL; g_hash_table_iter_next(&each, &name, &found);) {
        const Outlet *outlet = found, *earlier = g_hash_table_lookup(before->open, name);
        int64_t growth = outlet->offset - (earlier ? earlier->offset : 0);
        /* A server may hold all in a transaction. */
        if (outlet->kind == OUTLET_SOCKET || (outlet->kind == OUTLET_STREAM && growth <= 0))
            return false;
        streams += outlet->kind == OUTLET_STREAM;
        databases += outlet->kind == OUTLET_DATABASE;
        elsewhere -= outlet->kind == OUTLET_DATABASE ? 0 : growth;
    }
    if (after->is_partial || databases > 1)
        return false;
    if (streams && !databases)
        return own + delegated > 0;
    /* What goes to a device is counted as written, but never reaches a disk. */
    return elsewhere > 0 && (!after->has_device || after->stored > before->stored);
}
