#include "worker/artifacts/command/activity.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { READS_PIPE, AWAITS_CHILD, AWAITS_EVENT, WORKS } Occupation;

typedef struct {
    char text[4096];
} ProcFile;

/* g_file_get_contents() would cost several times as much, and this is done for every chunk. */
static bool read_proc(pid_t pid, pid_t thread, const char *name, ProcFile *file)
{
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, file->text, sizeof file->text - 1);
    if (fd >= 0)
        close(fd);
    file->text[MAX(got, 0)] = '\0';
    return got > 0;
}

/* A named pipe does not count, since a stranger may write to it. */
static bool is_pipe(pid_t pid, long fd)
{
    char path[64], target[16] = "";
    g_snprintf(path, sizeof path, "/proc/%d/fd/%ld", pid, fd);
    return readlink(path, target, sizeof target - 1) > 0 && g_str_has_prefix(target, "pipe:");
}

static Occupation occupation_of(pid_t pid, pid_t thread)
{
    ProcFile call;
    if (!read_proc(pid, thread, "syscall", &call))
        return read_proc(pid, thread, "stat", &call) && strstr(call.text, ") S ") ? AWAITS_EVENT : WORKS;
    if (g_str_has_prefix(call.text, "running"))
        return WORKS;
    char *arguments = NULL;
    switch (strtol(call.text, &arguments, 10)) {
    case SYS_read:
    case SYS_readv:
        return is_pipe(pid, strtol(arguments, NULL, 16)) ? READS_PIPE : WORKS;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
        return AWAITS_CHILD;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_futex:
        return AWAITS_EVENT;
    default:
        return WORKS;
    }
}

static Activity activity_of(pid_t pid);

/* If the thread `awaits` children and has none, the last has just ended, and the thread is about to go on. */
static Activity activity_of_children(pid_t pid, pid_t thread, bool awaits)
{
    ProcFile children;
    if (!read_proc(pid, thread, "children", &children) && awaits)
        return ACTIVITY_BUSY;
    Activity most = ACTIVITY_STARVED;
    char *at = children.text;
    for (long child = 0; most != ACTIVITY_BUSY && (child = strtol(at, &at, 10)) > 0;) {
        Activity activity = activity_of((pid_t)child);
        most = MAX(most, activity);
    }
    return most;
}

static Activity activity_of(pid_t pid)
{
    char path[32];
    g_snprintf(path, sizeof path, "/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    bool seen[WORKS + 1] = {0};
    Activity below = ACTIVITY_STARVED;
    for (const char *name = NULL; threads && (name = g_dir_read_name(threads));) {
        pid_t thread = (pid_t)strtol(name, NULL, 10);
        Occupation occupation = occupation_of(pid, thread);
        seen[occupation] = true;
        Activity children = activity_of_children(pid, thread, occupation == AWAITS_CHILD);
        below = MAX(below, children);
    }
    /* With no thread it has just ended, and whoever waits for it is about to go on. */
    seen[WORKS] |= !seen[READS_PIPE] && !seen[AWAITS_CHILD] && !seen[AWAITS_EVENT];
    /* Beside a thread that waits for input, a runtime's own threads may tick away. */
    Activity own = seen[WORKS] && !seen[READS_PIPE]    ? ACTIVITY_BUSY
                   : seen[WORKS] || seen[AWAITS_EVENT] ? ACTIVITY_IDLE
                                                       : ACTIVITY_STARVED;
    return MAX(own, below);
}

Activity activity_below(pid_t pid)
{
    return activity_of_children(pid, pid, true);
}

/* Open files */

static char *name_if_overwritten(pid_t pid, const char *fd)
{
    g_autofree char *info_name = g_strconcat("fdinfo/", fd, NULL), *link = g_strdup_printf("/proc/%d/fd/%s", pid, fd);
    ProcFile info;
    const char *flags = read_proc(pid, pid, info_name, &info) ? strstr(info.text, "flags:") : NULL;
    bool overwrites = flags && (strtol(flags + strlen("flags:"), NULL, 8) & (O_ACCMODE | O_APPEND)) == O_WRONLY;
    return overwrites && g_file_test(link, G_FILE_TEST_IS_REGULAR) ? g_file_read_link(link, NULL) : NULL;
}

char *activity_overwritten_file(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) fds = g_dir_open(path, 0, NULL);
    char *file = NULL;
    for (const char *fd = NULL; !file && fds && (fd = g_dir_read_name(fds));)
        if (strtol(fd, NULL, 10) > STDERR_FILENO)
            file = name_if_overwritten(pid, fd);
    ProcFile children;
    read_proc(pid, pid, "children", &children);
    char *at = children.text;
    for (long child = 0; !file && (child = strtol(at, &at, 10)) > 0;)
        file = activity_overwritten_file((pid_t)child);
    return file;
}
