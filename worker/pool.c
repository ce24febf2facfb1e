#include "worker/pool.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/limits.h"
#include "worker/executor/executor.h"

enum { FIRST_SPARES = 2 };

static Executor *spawn(Pool *pool, GError **error)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0) {
        fail_errno(error, "cannot start an executor");
        return NULL;
    }
    Executor started = {.output = output[0]};
    bool spawned = executor_spawn(output[1], executor_main, &started.pid, &started.channel, error);
    close(output[1]);
    if (!spawned) {
        close(output[0]);
        return NULL;
    }
    fcntl(started.output, F_SETFL, O_NONBLOCK);
    fcntl(started.channel.fd, F_SETFL, O_NONBLOCK);
    started.partial = g_string_new(NULL);
    Executor *executor = g_memdup2(&started, sizeof started);
    g_ptr_array_add(pool->executors, executor);
    return executor;
}

Pool pool_start(unsigned slots)
{
    Pool pool = {g_ptr_array_new(), slots};
    for (int i = 0; i < FIRST_SPARES; i++)
        spawn(&pool, NULL);
    return pool;
}

static bool is_idle(const Executor *executor)
{
    return !executor->attempt && !executor->retired && !executor->channel.closed;
}

/* The files are compared too, since a Redis that was restored from a backup gives out old ids again. */
static Executor *find_idle(const Pool *pool, uint64_t execution_id, const CachedBundle *bundle, bool resident)
{
    FOR_EACH (Executor, executor, pool->executors)
        if (is_idle(executor) && executor->execution_id == execution_id && executor->bundle == bundle &&
            executor->resident == resident)
            return executor;
    return NULL;
}

static void retire(Executor *executor)
{
    executor->retired = true;
    shutdown(executor->channel.fd, SHUT_WR);
}

/* Jobs that take turns in the slots may each keep an idle executor, but only so many. */
static void retire_surplus(Pool *pool)
{
    unsigned kept = 0;
    for (guint i = pool->executors->len; i-- > 0;) {
        Executor *executor = pool->executors->pdata[i];
        if (is_idle(executor) && executor->execution_id && !executor->resident && ++kept > 2 * pool->slots)
            retire(executor);
    }
}

Executor *pool_start_task(Pool *pool, Task *task, CachedBundle *bundle, bool paused, GError **error)
{
    bool resident = task->kind == TASK__KIND__CALL || task->kind == TASK__KIND__ANALYZE;
    Task sent = *task;
    ToExecutor message = TO_EXECUTOR__INIT;
    message.task = &sent;
    message.paused = paused;
    Executor *executor = find_idle(pool, task->execution_id, bundle, resident);
    if (executor) {
        sent.has_environment = false;
    } else {
        executor = find_idle(pool, 0, NULL, false);
        if (!executor && !(executor = spawn(pool, error)))
            return NULL;
        retire_surplus(pool);
        executor->execution_id = task->execution_id;
        executor->resident = resident;
        executor->bundle = bundle;
        executor->inputs = message_copy(task->inputs);
        bundle->users++;
        message.files = bundle->folder;
        message.bundle = bundle->outline;
    }
    g_ptr_array_remove(pool->executors, executor);
    g_ptr_array_add(pool->executors, executor);
    channel_send(&executor->channel, &message);
    return executor;
}

void pool_keep_spare(Pool *pool)
{
    if (!find_idle(pool, 0, NULL, false))
        spawn(pool, NULL);
}

void pool_release(Pool *pool, uint64_t execution_id)
{
    FOR_EACH (Executor, executor, pool->executors)
        if (is_idle(executor) && executor->execution_id == execution_id)
            retire(executor);
}

void executor_kill(Executor *executor)
{
    executor->retired = true;
    kill(-executor->pid, SIGKILL);
}

bool executor_is_frozen(const Executor *executor)
{
    siginfo_t stopped = {0};
    return waitid(P_PID, (id_t)executor->pid, &stopped, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stopped.si_pid;
}

Executor *pool_reap(Pool *pool, int *wait_status)
{
    FOR_EACH (Executor, executor, pool->executors) {
        /* Its children are killed while it is still a zombie, when its id cannot have gone to another process. */
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)executor->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid) {
            executor_kill(executor);
            waitpid(executor->pid, wait_status, 0);
            return executor;
        }
    }
    return NULL;
}

void pool_forget(Pool *pool, Executor *executor)
{
    g_ptr_array_remove(pool->executors, executor);
    if (executor->bundle)
        executor->bundle->users--;
    if (executor->output >= 0)
        close(executor->output);
    channel_clear(&executor->channel);
    message_free(executor->inputs);
    g_string_free(executor->partial, true);
    g_free(executor);
}

void pool_clear(Pool *pool)
{
    FOR_EACH (Executor, executor, pool->executors)
        executor_kill(executor);
    while (pool->executors->len) {
        Executor *executor = pool->executors->pdata[0];
        waitpid(executor->pid, NULL, 0);
        pool_forget(pool, executor);
    }
    g_ptr_array_unref(pool->executors);
}

static void end_line(GString *partial, GString *lines)
{
    g_string_append_len(lines, partial->str, (gssize)partial->len);
    g_string_append_c(lines, '\n');
    g_string_truncate(partial, 0);
}

char *executor_read_output(Executor *executor, bool partial_too)
{
    /* As much as a pipe holds: all that was printed so far, and yet no job can keep us here. */
    char block[65536];
    ssize_t got = executor->output < 0 ? -1 : read(executor->output, block, sizeof block);
    if (got == 0) {
        close(executor->output);
        executor->output = -1;
    }
    GString *partial = executor->partial;
    g_autoptr(GString) lines = g_string_sized_new((size_t)MAX(got, 0));
    for (const char *at = block, *end = block + MAX(got, 0); at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t size = (size_t)((line_end ? line_end : end) - at);
        g_string_append_len(partial, at, (gssize)MIN(size, MAX_LOG_LINE_SIZE - partial->len));
        at += size + (line_end != NULL);
        if (line_end)
            end_line(partial, lines);
    }
    if (partial_too && partial->len)
        end_line(partial, lines);
    return lines->len ? g_utf8_make_valid(lines->str, (gssize)lines->len - 1) : NULL;
}
