#include "worker/attempts.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/collections.h"
#include "common/limits.h"
#include "common/mask.h"
#include "common/program.h"

enum { FENCE_GRACE = 500, PRUNING_INTERVAL = 1000 };

typedef struct {
    uint64_t attempt;
    Millis expires;
} Taken;

static Attempt *find(const Attempts *attempts, uint64_t id)
{
    FOR_EACH (Attempt, attempt, attempts->all)
        if (attempt->task->attempt == id)
            return attempt;
    return NULL;
}

static bool has_ended(const Attempt *attempt)
{
    return attempt->report && attempt->report->state != REPORT__STATE__RUNNING;
}

static bool lacks_files(const Attempt *attempt)
{
    return !attempt->executor && !attempt->report;
}

/* Each asking brings a whole copy, so of the attempts that lack the same files only the first asks. */
static bool asks_for_files(const Attempts *attempts, const Attempt *attempt)
{
    FOR_EACH (const Attempt, first, attempts->all)
        if (lacks_files(first) && g_str_equal(first->task->bundle_hash, attempt->task->bundle_hash))
            return first == attempt;
    return false;
}

static void forget(Attempts *attempts, Attempt *attempt)
{
    g_ptr_array_remove(attempts->all, attempt);
    message_free(attempt->task);
    message_free(attempt->report);
    g_free(attempt);
}

static void take_report(Attempts *attempts, Attempt *attempt, Report *report)
{
    message_replace((void **)&attempt->report, report);
    if (has_ended(attempt) && attempt->executor) {
        attempt->executor->attempt = NULL;
        attempt->executor = NULL;
    }
    if (attempt->kill_at) {
        if (has_ended(attempt))
            forget(attempts, attempt);
        return;
    }
    FromWorker message = FROM_WORKER__INIT;
    message.n_reports = 1;
    message.reports = &attempt->report;
    attempts->send(attempts->send_data, &message);
}

/* Speaks for an executor that cannot. Its last durable checkpoint still holds. */
static void end_for_executor(Attempts *attempts, Attempt *attempt, Report__State state, Fault *fault)
{
    Report *report = attempt->report ? message_copy(attempt->report) : message_new(&report__descriptor);
    report->attempt = attempt->task->attempt;
    report->number++;
    report->state = state;
    report->waiting = false;
    report->crashed = true;
    message_replace((void **)&report->error, fault);
    take_report(attempts, attempt, report);
}

static void tell(const Attempts *attempts, Executor *executor, Ack *ack)
{
    ToExecutor message = TO_EXECUTOR__INIT;
    message.ack = ack;
    message.paused = attempts->paused;
    channel_send(&executor->channel, &message);
}

static bool try_to_start(Attempts *attempts, Attempt *attempt)
{
    CachedBundle *bundle = bundles_find(attempts->bundles, attempt->task->bundle_hash);
    if (!bundle)
        return false;
    g_autoptr(GError) error = NULL;
    if (!bundle->fault)
        attempt->executor = pool_start_task(&attempts->pool, attempt->task, bundle, attempts->paused, &error);
    if (attempt->executor)
        attempt->executor->attempt = attempt;
    else
        end_for_executor(attempts, attempt, REPORT__STATE__LOST,
                         error ? fault_from_error(error) : message_copy(bundle->fault));
    return true;
}

static void take_task(Attempts *attempts, Task *task)
{
    g_hash_table_add(attempts->taken, g_memdup2(&(Taken){task->attempt, task->expires}, sizeof(Taken)));
    Attempt *attempt = g_new0(Attempt, 1);
    attempt->task = task;
    g_ptr_array_add(attempts->all, attempt);
    if (try_to_start(attempts, attempt) || !asks_for_files(attempts, attempt))
        return;
    FromWorker message = FROM_WORKER__INIT;
    message.n_wanted_bundles = 1;
    message.wanted_bundles = &task->bundle_hash;
    attempts->send(attempts->send_data, &message);
}

static void take_ack(Attempts *attempts, Ack *ack, Millis now)
{
    Attempt *attempt = find(attempts, ack->attempt);
    if (!attempt)
        return;
    bool fenced = ack->verdict == ACK__VERDICT__FENCED;
    attempt->acknowledged = MAX(attempt->acknowledged, ack->number);
    if (attempt->executor) {
        tell(attempts, attempt->executor, ack);
        if (fenced && !attempt->kill_at)
            attempt->kill_at = now + FENCE_GRACE;
    } else if (fenced || (has_ended(attempt) && attempt->acknowledged >= attempt->report->number)) {
        forget(attempts, attempt);
    }
}

void attempts_obey(Attempts *attempts, ToWorker *message, Millis now)
{
    for (size_t i = 0; i < message->n_bundles; i++)
        bundles_add(attempts->bundles, message->bundles[i]);
    FOR_EACH (Attempt, attempt, attempts->all)
        if (message->n_bundles && lacks_files(attempt))
            try_to_start(attempts, attempt);
    log_queue_forget(&attempts->log, message->log_saved);
    const Task *task = message->task;
    if (task && now <= task->expires && !g_hash_table_contains(attempts->taken, &task->attempt))
        take_task(attempts, g_steal_pointer(&message->task));
    for (size_t i = 0; i < message->n_acks; i++)
        take_ack(attempts, message->acks[i], now);
    for (size_t i = 0; i < message->n_ended_executions; i++)
        pool_release(&attempts->pool, message->ended_executions[i]);
    if (message->n_ended_executions) {
        bundles_trim(attempts->bundles);
        pool_keep_spare(&attempts->pool);
    }
}

/* One that does not fit goes with a later heartbeat. */
static void repeat_report(FromWorker *message, Report *report, size_t *room)
{
    size_t size = protobuf_c_message_get_packed_size(&report->base);
    if (size > *room)
        return;
    *room -= size;
    message->reports[message->n_reports++] = report;
}

void attempts_describe(const Attempts *attempts, FromWorker *message, Arena *arena)
{
    Heartbeat *heartbeat = message->heartbeat;
    heartbeat->attempts = ARENA_NEW(arena, uint64_t, attempts->all->len);
    heartbeat->executions = ARENA_NEW(arena, uint64_t, attempts->pool.executors->len);
    message->reports = ARENA_NEW(arena, Report *, attempts->all->len);
    message->wanted_bundles = ARENA_NEW(arena, char *, attempts->all->len);
    log_queue_repeat(&attempts->log, message, arena);
    size_t room = MAX_FRAME_SIZE - MEBIBYTE - attempts->log.size;
    FOR_EACH (const Attempt, attempt, attempts->all) {
        if (attempt->kill_at)
            continue;
        heartbeat->attempts[heartbeat->n_attempts++] = attempt->task->attempt;
        if (lacks_files(attempt) && asks_for_files(attempts, attempt))
            message->wanted_bundles[message->n_wanted_bundles++] = attempt->task->bundle_hash;
        else if (attempt->report && attempt->report->number > attempt->acknowledged)
            repeat_report(message, attempt->report, &room);
    }
    FOR_EACH (const Executor, executor, attempts->pool.executors)
        if (executor->execution_id && !executor->retired)
            heartbeat->executions[heartbeat->n_executions++] = executor->execution_id;
}

void attempts_set_paused(Attempts *attempts, bool paused)
{
    if (paused == attempts->paused)
        return;
    attempts->paused = paused;
    FOR_EACH (const Attempt, attempt, attempts->all)
        if (attempt->executor)
            tell(attempts, attempt->executor, NULL);
}

/* What is printed between tasks may come too late for the execution's log. */
static void log_stray_output(const Executor *executor, const char *text)
{
    g_autofree char *masked = mask_text(text, executor->inputs);
    g_auto(GStrv) lines = g_strsplit(masked, "\n", -1);
    for (char **line = lines; *line; line++)
        program_log("executor %d: %s", executor->pid, *line);
}

static void forward_output(Attempts *attempts, Executor *executor, bool partial_too)
{
    char *text = executor_read_output(executor, partial_too);
    if (!text)
        return;
    const Task *task = executor->attempt ? executor->attempt->task : NULL;
    if (!task)
        log_stray_output(executor, text);
    LogLine *lines = message_new(&log_line__descriptor);
    lines->text = text;
    lines->log_time = clock_wall();
    lines->worker = g_strdup(attempts->worker_name);
    lines->step_name = task ? g_strdup(task->element) : NULL;
    bool in_partition = task && task->kind == TASK__KIND__RUN && task->step->partition_count;
    lines->partition = in_partition ? (int32_t)task->shares[0]->partition : -1;

    LogBatch *batch = message_new(&log_batch__descriptor);
    batch->execution_id = executor->execution_id;
    APPEND(batch, lines, lines);
    g_auto(Arena) arena = {0};
    FromWorker message = FROM_WORKER__INIT;
    log_queue_add(&attempts->log, batch, &message, &arena);
    attempts->send(attempts->send_data, &message);
}

void attempts_hear(Attempts *attempts, Executor *executor)
{
    forward_output(attempts, executor, false);
    for (Report *report = NULL; (report = channel_receive(&executor->channel, &report__descriptor));) {
        /* What it printed comes first, so that the log is whole when the execution is seen to end. */
        if (report->state != REPORT__STATE__RUNNING)
            forward_output(attempts, executor, true);
        if (executor->attempt)
            take_report(attempts, executor->attempt, report);
        else
            message_free(report);
    }
}

/* These come from outside: an operator, a shutdown, the kernel short of memory. Any other is the artifact's doing. */
static bool was_killed(int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

/* Whichever code was running, any of them may have spoilt its memory. */
static void name_plugins(GString *text, const Bundle *bundle)
{
    const char *before = "\nhint: Suspect the job's plugins, which run in that process: ";
    for (size_t i = 0; i < bundle->n_refs; i++) {
        if (!g_str_has_suffix(bundle->refs[i]->path, ".lua")) {
            g_string_append_printf(text, "%s\"%s\" (%s)", before, bundle->refs[i]->ref, bundle->refs[i]->path);
            before = ", ";
        }
    }
}

static void end_for_dead_executor(Attempts *attempts, const Executor *executor, int wait_status)
{
    g_autofree char *end = program_describe_end(wait_status);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "the executor on %s %s%s", attempts->worker_name,
                    executor->attempt->frozen_since ? "was frozen, and " : "", end);
    bool lost = was_killed(wait_status);
    if (!lost)
        name_plugins(text, executor->bundle->outline);
    end_for_executor(attempts, executor->attempt, lost ? REPORT__STATE__LOST : REPORT__STATE__FAILED,
                     fault_new(lost ? "batch.lost" : "batch.crash", "%s", text->str));
}

void attempts_reap(Attempts *attempts)
{
    int wait_status = 0;
    for (Executor *executor = NULL; (executor = pool_reap(&attempts->pool, &wait_status));) {
        attempts_hear(attempts, executor);
        forward_output(attempts, executor, true);
        if (executor->attempt)
            end_for_dead_executor(attempts, executor, wait_status);
        pool_forget(&attempts->pool, executor);
    }
}

static gboolean has_expired(void *taken, void *same, void *now)
{
    return ((const Taken *)taken)->expires < *(const Millis *)now;
}

/* Our heartbeats would keep its attempt alive for ever, with any lock that it holds. */
static bool has_frozen_too_long(Attempt *attempt, Millis now, Millis lease)
{
    if (!executor_is_frozen(attempt->executor))
        attempt->frozen_since = 0;
    else if (!attempt->frozen_since)
        attempt->frozen_since = now;
    return attempt->frozen_since && now - attempt->frozen_since > lease;
}

void attempts_sweep(Attempts *attempts, Millis now, Millis lease)
{
    if (now >= attempts->next_pruning) {
        g_hash_table_foreach_remove(attempts->taken, has_expired, &now);
        attempts->next_pruning = now + PRUNING_INTERVAL;
    }
    FOR_EACH (Attempt, attempt, attempts->all)
        if (attempt->executor &&
            ((attempt->kill_at && now >= attempt->kill_at) || has_frozen_too_long(attempt, now, lease)))
            executor_kill(attempt->executor);
}

void attempts_clear(Attempts *attempts)
{
    pool_clear(&attempts->pool);
    while (attempts->all->len)
        forget(attempts, attempts->all->pdata[0]);
    g_ptr_array_unref(attempts->all);
    g_hash_table_unref(attempts->taken);
    bundles_free(attempts->bundles);
    log_queue_forget(&attempts->log, UINT64_MAX);
}
