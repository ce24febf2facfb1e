#include "common/program.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/log.h"

/* A file of ours that got the number of one that is closed would be printed to, and handed to our children. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

void program_init(const char *name)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname(name);
    fill_standard_descriptors();
    (void)signal(SIGPIPE, SIG_IGN);
}

void program_read_environment(const GOptionEntry *options)
{
    for (const GOptionEntry *option = options; option->long_name; option++) {
        g_autofree char *upper = g_strdelimit(g_ascii_strup(option->long_name, -1), "-", '_');
        g_autofree char *variable = g_strconcat("BATCH_", upper, NULL);
        const char *value = g_getenv(variable);
        /* The coordinator has a hidden --idle-exit, and must not heed the variable that was meant for workers. */
        if (!value || !*value || (option->flags & G_OPTION_FLAG_HIDDEN))
            continue;
        if (option->arg == G_OPTION_ARG_NONE)
            *(gboolean *)option->arg_data |= !g_str_equal(value, "0") && g_ascii_strcasecmp(value, "false") != 0;
        else if (*(void **)option->arg_data)
            continue;
        else if (option->arg == G_OPTION_ARG_FILENAME_ARRAY)
            *(char ***)option->arg_data = g_strsplit(value, ",", -1);
        else
            *(char **)option->arg_data = g_strdup(value);
    }
}

void program_exit(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_write(LOG_LEVEL_FATAL, format, arguments);
    va_end(arguments);
    /* Without the handlers that czmq registers, which would wait for sockets that are still open. */
    (void)fflush(stdout);
    _exit(code);
}

void program_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_write(LOG_LEVEL_INFO, format, arguments);
    va_end(arguments);
}

void program_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_write(LOG_LEVEL_WARNING, format, arguments);
    va_end(arguments);
}

int program_watch_signals(void)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

int program_next_signal(int signals)
{
    struct signalfd_siginfo info;
    return read(signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

char *program_sibling(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    return g_build_filename(folder, name, NULL);
}

char **program_clean_environment(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (!g_str_has_prefix(*variable, "BATCH_") && !g_str_has_prefix(*variable, "NOTIFY_SOCKET="))
            g_strv_builder_add(kept, *variable);
    return g_strv_builder_end(kept);
}

char *program_describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return g_strdup_printf("exited with code %d", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return g_strdup_printf("was killed by SIG%s (%s)", name ? name : "RT", g_strsignal(WTERMSIG(wait_status)));
}

uint64_t random_id(void)
{
    uint64_t id = 0;
    while (getrandom(&id, sizeof id, 0) != sizeof id || id == 0)
        continue;
    return id;
}
