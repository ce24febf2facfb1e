#include "batchctl/prepare/validators.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/limits.h"
#include "common/program.h"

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

/* NULL if the executor ends, or time runs out, before its last report. */
static Report *await_end(Channel *channel)
{
    Millis deadline = clock_monotonic() + (Millis)MAX_VALIDATOR_SECONDS * 1000;
    for (Millis now = clock_monotonic(); now < deadline; now = clock_monotonic()) {
        channel_flush(channel);
        g_autoptr(Report) report = channel_receive(channel, &report__descriptor);
        if (channel->closed || (report && report->state != REPORT__STATE__RUNNING))
            return g_steal_pointer(&report);
        struct pollfd ready = {.fd = channel->fd, .events = (short)(POLLIN | (channel->output->len ? POLLOUT : 0))};
        if (!report)
            poll(&ready, 1, (int)(deadline - now));
    }
    return NULL;
}

static bool run_in(char *files, const Launch *launch, const Bundle *bundle, GError **error)
{
    pid_t pid = 0;
    Channel channel;
    if (!executor_spawn(STDERR_FILENO, &pid, &channel, error))
        return false;
    fcntl(channel.fd, F_SETFL, O_NONBLOCK);
    send_task(&channel, launch, bundle, files);
    g_autoptr(Report) report = await_end(&channel);
    bool died = channel.closed;
    channel_clear(&channel);
    kill(-pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);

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
    g_autoptr(GError) cause = NULL;
    g_autoptr(Bundle) bundle = message_unpack(&bundle__descriptor, launch->bundle.data, launch->bundle.len);
    g_autofree char *files = g_dir_make_tmp("batchyard-XXXXXX", &cause);
    bool passed = files && bundle_extract(bundle, files, &cause) && run_in(files, launch, bundle, &cause);
    if (files)
        folder_remove(files);
    return passed || fail(error, "batch.config", "%s", cause->message);
}
