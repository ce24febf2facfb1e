#include "common/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"

enum { PASSED_DESCRIPTOR = 3 };

/* Where the kernel has put our arguments and environment, and where ps looks for them. */
static char *title, *title_end;

static void extend_title(char **strings)
{
    for (; *strings == title_end; strings++)
        title_end += strlen(*strings) + 1;
}

void spawn_init(char **argv)
{
    title = title_end = argv[0];
    extend_title(argv);
    extend_title(environ);
}

/* Our own command line may hold a secret, and must not be on show for as long as the child lives. */
static void take_identity(const Spawn *spawn)
{
    g_autofree char *command = g_strjoinv(" ", (char **)spawn->argv);
    g_auto(GStrv) variables = g_strdupv(spawn->environment ? spawn->environment : environ);
    clearenv();
    for (char **variable = variables; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (parts[0] && parts[1])
            setenv(parts[0], parts[1], false);
    }
    memset(title, 0, (size_t)(title_end - title));
    g_strlcpy(title, command, (size_t)(title_end - title));
}

/* It needs no free descriptor, of which a busy parent may have none. Ours are all above the standard three. */
static void take_descriptors(const Spawn *spawn)
{
    if (spawn->output >= 0) {
        dup2(spawn->output, STDOUT_FILENO);
        dup2(spawn->output, STDERR_FILENO);
    }
    if (spawn->passed)
        fcntl(dup2(spawn->passed, PASSED_DESCRIPTOR), F_SETFD, 0);
    closefrom(PASSED_DESCRIPTOR + (spawn->passed != 0));
    close(STDIN_FILENO);
    (void)open("/dev/null", O_RDONLY);
}

/* System calls alone, since the child may still share our memory. */
static void prepare_child(const Spawn *spawn)
{
    if (spawn->own_session)
        setsid();
    if (spawn->dies_with_us)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < SIGRTMIN; number++)
        (void)signal(number, SIG_DFL);
    take_descriptors(spawn);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns an errno value. posix_spawn() cannot make a child die with us, and GLib then copies all our page tables. */
static int start_program(const Spawn *spawn, pid_t *pid)
{
    volatile int failure = 0;
    /* NOLINTBEGIN(clang-analyzer-*fork) */
    pid_t child = vfork();
    if (child == 0) {
        prepare_child(spawn);
        execvpe(spawn->argv[0], (char **)spawn->argv, spawn->environment ? spawn->environment : environ);
        failure = errno;
        _exit(EXIT_FAILURE);
    }
    /* NOLINTEND(clang-analyzer-*fork) */
    if (child < 0)
        return errno;
    if (failure)
        waitpid(child, NULL, 0);
    else
        *pid = child;
    return failure;
}

/* The same. It waits until the child has closed its end of a pipe, and so has its session and nothing of ours. */
static int start_fork(const Spawn *spawn, pid_t *pid)
{
    int ready[2];
    if (pipe(ready) != 0)
        return errno;
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        prepare_child(spawn);
        take_identity(spawn);
        exit(spawn->entry(spawn->argv));
    }
    int failure = child < 0 ? errno : 0;
    close(ready[1]);
    TEMP_FAILURE_RETRY(read(ready[0], &(char){0}, 1));
    close(ready[0]);
    *pid = MAX(child, 0);
    return failure;
}

bool spawn_start(const Spawn *spawn, pid_t *pid, GError **error)
{
    /* No handler of ours may run in the child. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = spawn->entry && __libc_single_threaded ? start_fork(spawn, pid) : start_program(spawn, pid);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure || fail(error, "batch.io", "cannot start \"%s\": %s", spawn->argv[0], g_strerror(failure));
}
