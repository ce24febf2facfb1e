/* This runs in the child of a process that has threads, so it allocates nothing and takes no lock. */
#include "worker/artifacts/command/warden.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXECUTOR_DIED SIGHUP
#define GRACE_OVER SIGALRM

enum { CANNOT_FORK = 126 };

typedef struct {
    pid_t shell; /* 0 once it has ended */
    int status;
    bool ending, killing;
} Ward;

/* A parent is signalled before its children, so that a script cannot go on to its next line. */
static void signal_tree(pid_t pid, int number)
{
    char path[64], children[4096] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    int fd = open(path, O_RDONLY);
    bool listed = read(fd, children, sizeof children - 1) > 0;
    close(fd);
    if (pid != getpid())
        kill(pid, number);
    /* An id with no space after it was cut. Such processes, and those just born, are found in a later round. */
    for (char *at = children; listed;) {
        pid_t child = (pid_t)strtol(at, &at, 10);
        listed = child > 0 && *at == ' ';
        if (listed)
            signal_tree(child, number);
    }
}

static void begin_grace(Ward *ward, int number)
{
    if (ward->ending)
        return;
    ward->ending = true;
    if (number)
        signal_tree(getpid(), number);
    alarm(WARDEN_GRACE_SECONDS);
}

/* Returns whether any process is left. */
static bool reap(Ward *ward)
{
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == ward->shell) {
            ward->shell = 0;
            ward->status = status;
        }
    }
    return ended == 0;
}

static void end_stragglers(Ward *ward)
{
    static const char note[] = "the command has left processes behind, which are now ended; to let them finish, "
                               "end it with \"wait\"\n";
    if (write(STDERR_FILENO, note, sizeof note - 1) < 0)
        ward->killing = true;
    begin_grace(ward, SIGTERM);
}

static _Noreturn void exit_like(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        prctl(PR_SET_DUMPABLE, 0);
        (void)signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        kill(getpid(), WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

static _Noreturn void watch(const Warden *warden, pid_t shell, const sigset_t *signals)
{
    Ward ward = {.shell = shell};
    while (reap(&ward)) {
        if (!ward.shell && !ward.ending)
            end_stragglers(&ward);
        if (ward.killing)
            signal_tree(getpid(), SIGKILL);
        int number = sigtimedwait(signals, NULL, ward.killing ? &(struct timespec){.tv_sec = 1} : NULL);
        if (number == WARDEN_END)
            begin_grace(&ward, SIGTERM);
        else if (number == EXECUTOR_DIED && warden->lets_finish)
            begin_grace(&ward, 0);
        else if (number == EXECUTOR_DIED || number == GRACE_OVER)
            ward.killing = true;
    }
    exit_like(ward.status);
}

void warden_begin(void *data)
{
    const Warden *warden = data;
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    /* Out of the executor's group, which is killed with it. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, EXECUTOR_DIED);
    pid_t shell = getppid() == warden->executor ? fork() : -1;
    if (shell < 0)
        _exit(CANNOT_FORK);
    if (shell > 0) {
        prctl(PR_SET_NAME, "batch-warden");
        /* Only stderr stays open, so that its end tells the executor that all is over. */
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        watch(warden, shell, &signals);
    }
    /* A group of its own again, for scripts that say "kill 0". */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigemptyset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
}
