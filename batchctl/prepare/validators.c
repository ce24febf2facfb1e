#include "batchctl/prepare/validators.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchctl/terminal.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/limits.h"
#include "common/mask.h"
#include "common/program.h"

#define MOST_OUTPUT MEBIBYTE

static void send_task(Channel *channel, const Launch *launch, const Bundle *bundle, char *files)
{
    g_autofree char *hash = bundle_hash(launch->bundle.data, launch->bundle.len);
    Scopes scopes = SCOPES__INIT;
    Task task = TASK__INIT;
    task.attempt = random_id();
    task.kind = TASK__KIND__CALL;
    task.method = "validate";
    task.bundle_hash = hash;
    task.directory = launch->origin->directory;
    task.inputs = launch->inputs;
    task.environment = launch->environment;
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

/* It is shown at the end, because a secret can only be masked whole. */
static void show_output(int fd, GString *output, const Inputs *inputs)
{
    while (output->len < MOST_OUTPUT && read_output(fd, output))
        continue;
    const char *last_end = strrchr(output->str, '\n');
    if (output->len >= MOST_OUTPUT)
        g_string_truncate(output, last_end ? (size_t)(last_end - output->str) : 0);
    g_autofree char *masked = g_strchomp(mask_text(output->str, inputs));
    if (*masked)
        terminal_print(stderr, PLAIN, "%s\n", masked);
}

/* NULL if the executor ends, or time runs out, before its last report. */
static Report *await_end(Channel *channel, int output_fd, GString *output)
{
    Millis deadline = clock_monotonic() + (Millis)MAX_VALIDATOR_SECONDS * 1000;
    for (Millis now = clock_monotonic(); now < deadline; now = clock_monotonic()) {
        read_output(output_fd, output);
        channel_flush(channel);
        g_autoptr(Report) report = channel_receive(channel, &report__descriptor);
        if (channel->closed || (report && report->state != REPORT__STATE__RUNNING))
            return g_steal_pointer(&report);
        struct pollfd ready[] = {{.fd = channel->fd, .events = (short)(POLLIN | (channel->output->len ? POLLOUT : 0))},
                                 {.fd = output_fd, .events = POLLIN}};
        if (!report)
            poll(ready, G_N_ELEMENTS(ready), (int)(deadline - now));
    }
    return NULL;
}

static bool run_in(char *files, const Launch *launch, const Bundle *bundle, const int *output_pipe, GError **error)
{
    pid_t pid = 0;
    Channel channel;
    if (!executor_spawn(output_pipe[1], &pid, &channel, error))
        return false;
    fcntl(channel.fd, F_SETFL, O_NONBLOCK);
    fcntl(output_pipe[0], F_SETFL, O_NONBLOCK);
    send_task(&channel, launch, bundle, files);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(Report) report = await_end(&channel, output_pipe[0], output);
    bool died = channel.closed;
    kill(-pid, SIGKILL);
    channel_clear(&channel);
    int status = 0;
    waitpid(pid, &status, 0);
    show_output(output_pipe[0], output, launch->inputs);

    if (report)
        return report->state == REPORT__STATE__COMPLETED ||
               fail(error, "batch.config", "a validator refused the launch: %s",
                    report->error ? report->error->message : "it was stopped");
    g_autofree char *end = program_describe_end(status);
    return died ? fail(error, "batch.config", "the process that ran the job's validators %s", end)
                : fail(error, "batch.config", "the job's validators did not finish within %d s", MAX_VALIDATOR_SECONDS);
}

bool validators_run(const Launch *launch, GError **error)
{
    int output_pipe[2];
    if (pipe2(output_pipe, O_CLOEXEC) != 0)
        return fail(error, "batch.config", "cannot run the job's validators: %s", g_strerror(errno));
    g_autoptr(GError) cause = NULL;
    g_autoptr(Bundle) bundle = message_unpack(&bundle__descriptor, launch->bundle.data, launch->bundle.len);
    g_autofree char *files = g_dir_make_tmp("batchyard-XXXXXX", &cause);
    bool passed = files && bundle_extract(bundle, files, &cause) && run_in(files, launch, bundle, output_pipe, &cause);
    close(output_pipe[0]);
    close(output_pipe[1]);
    if (files)
        folder_remove(files);
    return passed || fail(error, "batch.config", "%s", cause->message);
}
