#include "batchctl/private_task.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchctl/outcome.h"
#include "common/clock.h"
#include "common/executor_process.h"
#include "common/limits.h"
#include "common/mask.h"

#define MOST_OUTPUT MEBIBYTE

typedef struct {
    PrivateTask *given;
    Channel channel;
    int output_pipe[2];
    GString *output;
    bool interrupted;
} Run;

static void send_task(Channel *channel, Task task, const Launch *launch, const Bundle *bundle, char *files)
{
    g_autofree char *hash = bundle_hash(launch->bundle.data, launch->bundle.len);
    Scopes scopes = SCOPES__INIT;
    task.attempt = random_id();
    task.bundle_hash = hash;
    task.directory = launch->origin->directory;
    task.inputs = launch->inputs;
    g_auto(Arena) arena = {0};
    task.has_environment = launch->environment != NULL;
    if (task.has_environment)
        task.environment = message_pack_in(&arena, launch->environment);
    task.scopes = &scopes;

    Bundle outline = *bundle;
    BundleFile *job_file = (BundleFile *)bundle_job_file(bundle);
    outline.files = &job_file;
    outline.n_files = 1;
    ToExecutor message = TO_EXECUTOR__INIT;
    message.task = &task;
    message.files = files;
    message.bundle = &outline;
    channel_send(channel, &message);
}

/* Returns whether there may be more. What does not fit is dropped, so that the writer is never held up. */
static bool read_output(int fd, GString *output)
{
    char block[65536];
    ssize_t got = read(fd, block, sizeof block);
    if (got > 0 && output->len < MOST_OUTPUT)
        g_string_append_len(output, block, got);
    return got > 0;
}

/* It is handed over at the end, because a secret can only be masked whole. */
static char *finish_output(int fd, GString *output, const Inputs *inputs)
{
    while (output->len < MOST_OUTPUT && read_output(fd, output))
        continue;
    const char *last_end = strrchr(output->str, '\n');
    if (output->len >= MOST_OUTPUT)
        g_string_truncate(output, last_end ? (size_t)(last_end - output->str) : 0);
    return g_strchomp(mask_text(output->str, inputs));
}

/* NULL if the executor ends, time runs out or a signal comes before its last report. */
static Report *await_end(Run *run)
{
    Channel *channel = &run->channel;
    Millis deadline = clock_monotonic() + (Millis)run->given->seconds * 1000;
    for (Millis now = clock_monotonic(); now < deadline && !run->interrupted; now = clock_monotonic()) {
        read_output(run->output_pipe[0], run->output);
        channel_flush(channel);
        g_autoptr(Report) report = channel_receive(channel, &report__descriptor);
        if (channel->closed || (report && report->state != REPORT__STATE__RUNNING))
            return g_steal_pointer(&report);
        struct pollfd ready[] = {{.fd = run->given->interrupts, .events = POLLIN},
                                 {.fd = channel->fd, .events = (short)(POLLIN | (channel->output->len ? POLLOUT : 0))},
                                 {.fd = run->output_pipe[0], .events = POLLIN}};
        if (!report)
            poll(ready, G_N_ELEMENTS(ready), (int)(deadline - now));
        run->interrupted = ready->revents && program_next_signal(ready->fd) != SIGCHLD;
    }
    return NULL;
}

static Report *run_in(char *files, Run *run, Task task, const Bundle *bundle, GError **error)
{
    PrivateTask *given = run->given;
    pid_t pid = 0;
    if (!executor_spawn(run->output_pipe[1], NULL, &pid, &run->channel, error))
        return NULL;
    fcntl(run->channel.fd, F_SETFL, O_NONBLOCK);
    send_task(&run->channel, task, given->launch, bundle, files);
    Report *report = await_end(run);
    bool died = run->channel.closed;
    kill(-pid, SIGKILL);
    channel_clear(&run->channel);
    int status = 0;
    waitpid(pid, &status, 0);
    if (report)
        return report;

    g_autofree char *end = program_describe_end(status);
    if (run->interrupted)
        fail(error, ERROR_INTERRUPTED, "interrupted");
    else if (died)
        fail(error, "batch.crash", "the process that ran %s %s", given->what, end);
    else
        fail(error, "batch.timeout", "%s did not finish within %d s", given->what, given->seconds);
    return NULL;
}

Report *private_task_run(PrivateTask *self, Task task, GError **error)
{
    const Launch *launch = self->launch;
    g_autoptr(GString) output = g_string_new(NULL);
    Run run = {.given = self, .output = output};
    if (pipe2(run.output_pipe, O_CLOEXEC) != 0) {
        fail_errno(error, "cannot run %s", self->what);
        return NULL;
    }
    fcntl(run.output_pipe[0], F_SETFL, O_NONBLOCK);
    g_autoptr(Bundle) bundle = message_unpack(&bundle__descriptor, launch->bundle.data, launch->bundle.len);
    g_autofree char *files = g_dir_make_tmp("batchyard-XXXXXX", error);
    Report *report = files && bundle_extract(bundle, files, error) ? run_in(files, &run, task, bundle, error) : NULL;
    self->log = finish_output(run.output_pipe[0], output, launch->inputs);
    close(run.output_pipe[0]);
    close(run.output_pipe[1]);
    if (files)
        folder_remove(files);
    return report;
}
