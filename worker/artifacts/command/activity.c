#include "worker/artifacts/command/activity.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "worker/artifacts/command/proc.h"

typedef enum { READS_PIPE, AWAITS_CHILD, AWAITS_EVENT, WORKS } Occupation;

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
    if (!proc_read(pid, thread, "syscall", &call))
        return proc_read(pid, thread, "stat", &call) && strstr(call.text, ") S ") ? AWAITS_EVENT : WORKS;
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
    if (!proc_read(pid, thread, "children", &children) && awaits)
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
