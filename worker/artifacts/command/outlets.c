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

static void add_outlet(Outlets *outlets, const char *link, int64_t flags, bool is_stderr)
{
    char *name = g_file_read_link(link, NULL);
    if (!name)
        return;
    if (flags & O_APPEND && !outlets->appended)
        outlets->appended = g_strdup(name);
    if ((flags & (O_ACCMODE | O_APPEND)) == O_WRONLY && !is_stderr)
        g_ptr_array_add(outlets->overwritten, g_strdup(name));
    g_hash_table_add(outlets->open, name);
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
    if (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode))
        add_outlet(outlets, link, flags, strtol(fd, NULL, 10) == STDERR_FILENO);
    return S_ISFIFO(status.st_mode) && !is_log(&status, log);
}

static void add_process(Outlets *outlets, pid_t pid, const int log[2])
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) fds = g_dir_open(path, 0, NULL);
    bool feeds_another = false;
    for (const char *fd = NULL; fds && (fd = g_dir_read_name(fds));)
        feeds_another |= add_descriptor(outlets, pid, fd, log);
    ProcFile counts;
    outlets->is_partial |= !proc_read(pid, PROC_WHOLE, "io", &counts);
    outlets->has_pipeline |= feeds_another;
    outlets->stored += proc_number(&counts, "\nwrite_bytes:");
    /* Without the children that it has reaped, which may have written only to it. */
    proc_read(pid, pid, "io", &counts);
    outlets->passed_on += feeds_another ? 0 : proc_number(&counts, "wchar:");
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
    outlets->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    outlets->overwritten = g_ptr_array_new_with_free_func(g_free);
    outlets->passed_on = -logged;
    add_descendants(outlets, pid, log);
}

void outlets_clear(Outlets *outlets)
{
    g_clear_pointer(&outlets->open, g_hash_table_unref);
    g_clear_pointer(&outlets->overwritten, g_ptr_array_unref);
    g_free(outlets->appended);
    *outlets = (Outlets){0};
}
