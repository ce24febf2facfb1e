#include "worker/artifacts/command/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/program.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/command/activity.h"
#include "worker/artifacts/command/lines.h"
#include "worker/artifacts/command/warden.h"

/* The values come by a file in memory: the command line is public, and the environment is small and is inherited. */
#define READ_VALUES ". /proc/self/fd/3; exec 3<&-; "
enum { VALUES_FD = 3 };

enum {
    TICK_MICROSECONDS = 50000,
    FIRST_PAUSE_MICROSECONDS = 20,
    ITEM_GRACE = 2000,
    START_PATIENCE = 2000,
    TAIL_LINES = 10,
    TAIL_SIZE = 4096,
    NOT_RUNNABLE = 126,
    NOT_FOUND = 127,
    FIRST_SIGNAL_CODE = 128,
    USAGE_BLOCK_SIZE = 512,
};

struct Child {
    BatchContext *ctx;
    ChildPipes pipes;
    pid_t warden; /* 0 once it is reaped */
    int status;
    struct rusage usage;
    bool has_values;

    int input_fd; /* -1 once closed */
    GString *input;
    size_t sent;
    bool input_ends, input_refused;

    Lines output, errors;
    GString *tail; /* the last lines of stderr, each after a line end */
    int tail_lines;
    Millis timeout, last_exchange, stop_seen;
    Activity activity; /* at the last look */
    bool restless;
};

bool command_load(BatchContext *ctx, ShellScript *script)
{
    g_autoptr(GError) error = NULL;
    const BatchSpan *spans = NULL;
    size_t count = batch_property_spans(ctx, "command", &spans);
    return shell_script_make(spans, count, script, &error) || builtin_fail(ctx, error);
}

static bool spawn(Child *child, const ShellScript *script, int values, GError **error)
{
    g_autofree char *text = g_strconcat(child->has_values ? READ_VALUES : "", script->text, NULL);
    /* Programs that are fed, and use C's stdio, are told to hold no line back. Python and Perl would then write parts
     * of lines, which partitions could mix in a file, so they are told only where each answer is awaited. */
    bool converses = child->pipes == (CHILD_FED | CHILD_HEARD);
    const char *words[] = {"stdbuf", "-oL", "/bin/sh", "-c", "--", text, "sh", NULL};
    g_auto(GStrv) environment = g_get_environ();
    if (converses) {
        environment = g_environ_setenv(environment, "PYTHONUNBUFFERED", "1", false);
        environment = g_environ_setenv(environment, "PERL5OPT", "-M5;$|=1", false);
    }

    Warden warden = {.executor = getpid(), .lets_finish = child->pipes == CHILD_FED};
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes_and_fds(
               NULL, child->pipes & CHILD_FED ? words : words + 2, (const char *const *)environment,
               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, warden_begin, &warden, -1, -1,
               -1, &values, &(int){VALUES_FD}, child->has_values, &child->warden,
               child->pipes & CHILD_FED ? &child->input_fd : NULL, &child->output.fd, &child->errors.fd, &cause) ||
           fail(error, "batch.command", "cannot start the command: %s", cause->message);
}

Child *child_start(BatchContext *ctx, const ShellScript *script, ChildPipes pipes, GError **error)
{
    g_autoptr(Child) child = g_new(Child, 1);
    *child = (Child){.ctx = ctx,
                     .pipes = pipes,
                     .has_values = *script->values,
                     .input_fd = -1,
                     .input = g_string_new(NULL),
                     .tail = g_string_new(NULL)};
    lines_init(&child->output, -1);
    lines_init(&child->errors, -1);
    size_t size = strlen(script->values);
    int values = memfd_create("values", MFD_CLOEXEC);
    bool started = values >= 0 && write(values, script->values, size) == (ssize_t)size
                       ? spawn(child, script, values, error)
                       : fail_errno(error, "cannot start the command");
    if (values >= 0)
        close(values);
    if (child->input_fd >= 0)
        fcntl(child->input_fd, F_SETFL, O_NONBLOCK);
    return started ? g_steal_pointer(&child) : NULL;
}

/* The log */

/* Only whole lines are dropped, because half a secret would not be masked. */
static void add_to_tail(Child *child, BatchBytes line)
{
    GString *tail = child->tail;
    g_string_append_printf(tail, "\n%.*s", (int)line.size, line.data);
    for (child->tail_lines++; child->tail_lines > (tail->len > TAIL_SIZE ? 1 : TAIL_LINES); child->tail_lines--)
        g_string_erase(tail, 0, strchr(tail->str + 1, '\n') - tail->str);
}

static void log_lines(Child *child, Lines *lines)
{
    for (BatchBytes line; lines_next(lines, &line) ||
                          ((lines->fd < 0 || lines_waiting(lines) > MAX_LOG_LINE_SIZE) && lines_rest(lines, &line));) {
        batch_log(child->ctx, "%.*s", (int)line.size, line.data);
        if (lines == &child->errors && line.size)
            add_to_tail(child, line);
    }
}

/* Input */

static size_t unread(const Child *child)
{
    int in_pipe = 0;
    if (child->input_fd >= 0)
        ioctl(child->input_fd, FIONREAD, &in_pipe);
    return child->input->len - child->sent + (size_t)in_pipe;
}

static void close_input(Child *child)
{
    if (child->input_fd >= 0)
        close(child->input_fd);
    child->input_fd = -1;
}

/* A pipe takes up to PIPE_BUF bytes whole or not at all. So a writer is never left with half a line, which its
 * executor's death would make final, or which another partition's "cat >> out" would continue. */
static size_t next_portion(const Child *child)
{
    const char *start = child->input->str + child->sent;
    size_t left = child->input->len - child->sent;
    if (left <= PIPE_BUF || child->pipes & CHILD_HEARD)
        return left;
    const char *end = memrchr(start, '\n', PIPE_BUF);
    return (size_t)((end ? end : (const char *)memchr(start, '\n', left)) + 1 - start);
}

static void send_input(Child *child)
{
    GString *input = child->input;
    for (ssize_t wrote = 1; wrote > 0 && child->sent < input->len;) {
        wrote = write(child->input_fd, input->str + child->sent, next_portion(child));
        child->input_refused = wrote < 0 && errno != EAGAIN && errno != EINTR;
        child->sent += (size_t)MAX(wrote, 0);
    }
    if (child->sent < input->len)
        return;
    child->sent = 0;
    g_string_truncate(input, 0);
    if (child->input_ends)
        close_input(child);
}

GString *child_input(Child *child)
{
    child->last_exchange = clock_monotonic();
    return child->input;
}

void child_end_input(Child *child)
{
    child->last_exchange = clock_monotonic();
    child->input_ends = true;
}

bool child_left_input(const Child *child)
{
    return child->input_refused || (child_has_ended(child) && unread(child) > 0);
}

/* Waiting */

/* The warden keeps stderr open to the last, so the pipes tell of its end. But if it is killed, strays may hold them. */
static void reap(Child *child)
{
    siginfo_t end = {0};
    bool drained = child->output.fd < 0 && child->errors.fd < 0;
    if (!drained && (waitid(P_PID, (id_t)child->warden, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid ||
                     end.si_code == CLD_EXITED))
        return;
    if (wait4(child->warden, &child->status, 0, &child->usage) > 0)
        child->warden = 0;
}

/* Writes and reads in one loop, so that neither side can wait for the other with a full pipe. */
static void pump(Child *child, long microseconds)
{
    send_input(child);
    struct pollfd pipes[] = {{child->output.fd, POLLIN, 0},
                             {child->errors.fd, POLLIN, 0},
                             {child->input->len && !child->input_refused ? child->input_fd : -1, POLLOUT, 0}};
    int ready = ppoll(pipes, G_N_ELEMENTS(pipes), &(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
    if (pipes[0].revents) {
        child->last_exchange = clock_monotonic();
        lines_fill(&child->output);
        if (!(child->pipes & CHILD_HEARD))
            log_lines(child, &child->output);
    }
    if (pipes[1].revents) {
        lines_fill(&child->errors);
        log_lines(child, &child->errors);
    }
    if (child->warden && (!ready || (child->output.fd < 0 && child->errors.fd < 0)))
        reap(child);
}

void child_set_timeout(Child *child, Millis timeout)
{
    child->timeout = timeout;
}

Millis child_silence(const Child *child)
{
    return clock_monotonic() - child->last_exchange;
}

static bool may_wait(Child *child, GError **error)
{
    if (child->timeout && child_silence(child) > child->timeout)
        return fail(error, "batch.command", "the command has neither answered nor ended within its timeout of %gs",
                    (double)child->timeout / 1e3);
    if (lines_waiting(&child->output) > MAX_RECORD_SIZE)
        return fail(error, "batch.command", "the command has printed a line of more than %zu MiB",
                    MAX_RECORD_SIZE / MEBIBYTE);
    if (!batch_stopping(child->ctx))
        return true;
    if (!child->stop_seen)
        child->stop_seen = clock_monotonic();
    return (child->pipes & CHILD_FED && clock_monotonic() < child->stop_seen + ITEM_GRACE) ||
           fail(error, BATCH_INTERRUPTED, "the command was ended, because the step is stopping");
}

bool child_wait(Child *child, GError **error)
{
    if (!may_wait(child, error))
        return false;
    pump(child, TICK_MICROSECONDS);
    return true;
}

bool child_is_starved(const Child *child)
{
    return child->warden && !unread(child) && activity_below(child->warden) == ACTIVITY_STARVED;
}

bool child_was_starved(const Child *child)
{
    return child->activity == ACTIVITY_STARVED;
}

void child_look(const Child *child, Outlets *outlets)
{
    outlets_look(outlets, child->warden, (int[]){child->output.fd, child->errors.fd},
                 child->output.total + child->errors.total);
}

static bool is_at_rest(Child *child)
{
    bool has_read = !unread(child);
    child->activity = has_read && !child->restless ? activity_below(child->warden) : ACTIVITY_BUSY;
    return has_read && (child->restless || child->activity != ACTIVITY_BUSY);
}

bool child_await_rest(Child *child, Millis patience, GError **error)
{
    Millis deadline = clock_monotonic() + patience;
    send_input(child);
    child->last_exchange = clock_monotonic();
    for (long pause = FIRST_PAUSE_MICROSECONDS; !child_has_ended(child);
         pause = MIN(pause + pause / 4, TICK_MICROSECONDS)) {
        bool at_rest = is_at_rest(child);
        pump(child, at_rest ? 0 : pause);
        if (at_rest || child->input_refused)
            break;
        if (!may_wait(child, error))
            return false;
        if (unread(child))
            deadline = clock_monotonic() + patience;
        child->restless |= clock_monotonic() >= deadline;
    }
    return true;
}

bool child_await_start(Child *child, GError **error)
{
    bool waited = child_await_rest(child, START_PATIENCE, error);
    child->restless = false;
    return waited;
}

bool child_next_line(Child *child, BatchBytes *line)
{
    return lines_next(&child->output, line) ||
           (child_has_ended(child) && child->status == 0 && lines_rest(&child->output, line));
}

/* The end */

bool child_has_ended(const Child *child)
{
    return !child->warden;
}

/* sh reports a program's death by a signal as a high code. */
bool child_has_exited(const Child *child)
{
    return child_has_ended(child) && WIFEXITED(child->status) && WEXITSTATUS(child->status) < FIRST_SIGNAL_CODE;
}

int64_t child_stored(const Child *child)
{
    return child->usage.ru_oublock * USAGE_BLOCK_SIZE;
}

bool child_was_not_found(const Child *child)
{
    return child->status == W_EXITCODE(NOT_RUNNABLE, 0) || child->status == W_EXITCODE(NOT_FOUND, 0);
}

static const char *hint_for(const Child *child)
{
    if (g_regex_match_simple("^sh: .*((\\[\\[|source): not found|Bad substitution|-o pipefail|\"\\(\" unexpected)",
                             child->tail->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return "\nhint: The command is run by /bin/sh, which is not bash. Put bash's syntax in a script of its own.";
    if (!child_was_not_found(child))
        return "";
    if (child->has_values)
        return "\nhint: A substituted value is one word, so it cannot hold both a program and its arguments.";
    return child->status == W_EXITCODE(NOT_RUNNABLE, 0)
               ? "\nhint: A script needs chmod +x."
               : "\nhint: A program in the launch folder is ./NAME. A script is also \"not found\" if its #! line is "
                 "wrong, or it has Windows line ends.";
}

bool child_fail(const Child *child, const char *when, GError **error)
{
    g_autofree char *end = program_describe_end(child->status);
    g_autofree char *tail = g_utf8_make_valid(child->tail->str, -1);
    return fail(error, "batch.command", "the command %s%s%s%s%s", end, when, child->tail_lines == 1 ? ": " : "",
                tail + (child->tail_lines == 1), hint_for(child));
}

bool child_check_exit(const Child *child, GError **error)
{
    return child->status == 0 || child_fail(child, "", error);
}

bool child_finish(Child *child, GError **error)
{
    child_end_input(child);
    while (!child_has_ended(child))
        if (!child_wait(child, error))
            return false;
    return child_check_exit(child, error);
}

void child_free(Child *child)
{
    if (!child)
        return;
    if (child->warden)
        kill(child->warden, WARDEN_END);
    g_string_truncate(child->input, 0);
    child->sent = 0;
    for (BatchBytes unwanted; child->warden; lines_rest(&child->output, &unwanted))
        pump(child, TICK_MICROSECONDS);
    close_input(child);
    lines_clear(&child->output);
    lines_clear(&child->errors);
    g_string_free(child->input, true);
    g_string_free(child->tail, true);
    g_free(child);
}
