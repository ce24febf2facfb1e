/* A worker's supervisor, as worker/supervisor.c and worker/attempts.c have it. */
#include "common/limits.h"
#include "tests/unit/simulation/attempt.h"
#include "tests/unit/simulation/promises.h"

enum { FENCE_GRACE = 500 };

Millis worker_clock(const Supervisor *worker)
{
    return world.now + worker->clock_offset;
}

static void send(Supervisor *worker, FromWorker *message)
{
    message->protocol = PROTOCOL_VERSION;
    message->session = worker->session;
    message->clock = worker_clock(worker);
    client_send(&worker->client, worker->model.parent, message);
}

static Attempt *find(const GPtrArray *attempts, uint64_t id)
{
    FOR_EACH (Attempt, attempt, attempts)
        if (attempt->task->attempt == id)
            return attempt;
    return NULL;
}

static bool has_ended(const Attempt *attempt)
{
    return attempt->latest && attempt->latest->state != REPORT__STATE__RUNNING;
}

void attempt_hear_report(void *subject, void *report)
{
    Attempt *attempt = subject;
    SET_MESSAGE(attempt->latest, report);
    attempt->has_executor = !has_ended(attempt);
    if (attempt->fenced) {
        if (has_ended(attempt))
            g_ptr_array_remove(attempt->worker->attempts, attempt);
        return;
    }
    FromWorker message = FROM_WORKER__INIT;
    message.n_reports = 1;
    message.reports = &attempt->latest;
    send(attempt->worker, &message);
}

static void reap(void *subject, void *unused)
{
    Attempt *attempt = subject;
    if (!attempt->has_executor)
        return;
    g_autoptr(Report) report = attempt->latest ? message_copy(attempt->latest) : message_new(&report__descriptor);
    report->attempt = attempt->task->attempt;
    report->number++;
    report->state = attempt->crashes ? REPORT__STATE__FAILED : REPORT__STATE__LOST;
    report->waiting = false;
    report->crashed = true;
    message_replace((void **)&report->error,
                    fault_new(attempt->crashes ? ARTIFACT_ERROR : "batch.lost", "the executor has died"));
    attempt_hear_report(attempt, report);
}

void attempt_kill_executor(Attempt *attempt)
{
    if (attempt->executor.dead)
        return;
    attempt->executor.dead = true;
    if (attempt->task->kind == TASK__KIND__CALL || attempt->task->kind == TASK__KIND__ANALYZE)
        g_ptr_array_set_size(attempt->worker->analyzers, 0);
    after(0, &attempt->worker->client.process, reap, attempt, NULL);
}

static void end_grace(void *attempt, void *unused)
{
    attempt_kill_executor(attempt);
}

static void tell(Attempt *attempt, Ack *ack)
{
    ToExecutor message = TO_EXECUTOR__INIT;
    message.ack = ack;
    message.paused = attempt->worker->paused;
    after(0, &attempt->executor, executor_hear, attempt, &message);
}

static void set_paused(Supervisor *worker, bool paused)
{
    if (worker->paused == paused)
        return;
    worker->paused = paused;
    FOR_EACH (Attempt, attempt, worker->attempts)
        tell(attempt, NULL);
}

static void attempt_clear(void *data)
{
    Attempt *attempt = data;
    message_free(attempt->task);
    message_free(attempt->latest);
    message_free(attempt->report);
    message_free(attempt->committed);
}

static void take_task(Supervisor *worker, Task *task)
{
    Attempt *attempt = WORLD_NEW(Attempt);
    *attempt = (Attempt){.worker = worker, .task = task, .has_executor = true, .paused = worker->paused};
    g_ptr_array_add(worker->attempts, world_keep(attempt, attempt_clear));
    g_ptr_array_add(worker->taken, attempt);
    executor_begin(attempt);
}

static void take_ack(Supervisor *worker, Ack *ack)
{
    Attempt *attempt = find(worker->attempts, ack->attempt);
    if (!attempt)
        return;
    bool fenced = ack->verdict == ACK__VERDICT__FENCED;
    attempt->acknowledged = MAX(attempt->acknowledged, ack->number);
    if (attempt->has_executor) {
        tell(attempt, ack);
        if (fenced && !attempt->fenced)
            after(FENCE_GRACE, &worker->client.process, end_grace, attempt, NULL);
        attempt->fenced |= fenced;
    } else if (fenced || attempt->acknowledged >= attempt->latest->number) {
        if (!fenced && !attempt->latest->crashed)
            promises_note_recorded(attempt->task);
        g_ptr_array_remove(worker->attempts, attempt);
    }
}

static void send_heartbeat(Supervisor *worker, bool leaving)
{
    g_autoptr(FromWorker) message = message_new(&from_worker__descriptor);
    Heartbeat *heartbeat = message->heartbeat = message_new(&heartbeat__descriptor);
    set_string(&heartbeat->name, worker->model.name);
    set_string(&heartbeat->host, worker->model.host);
    heartbeat->slots = worker->model.slots;
    if (worker->model.labelled)
        APPEND(heartbeat, labels, g_strdup(LABEL));
    heartbeat->resident = worker->model.resident;
    heartbeat->draining = worker->draining;
    heartbeat->leaving = leaving;
    heartbeat->started = worker->started;
    FOR_EACH (const Attempt, attempt, worker->attempts) {
        if (attempt->fenced)
            continue;
        APPEND(heartbeat, attempts, attempt->task->attempt);
        if (attempt->latest && attempt->latest->number > attempt->acknowledged)
            APPEND(message, reports, message_copy(attempt->latest));
    }
    send(worker, message);
}

static void leave(Supervisor *worker)
{
    send_heartbeat(worker, true);
    worker_kill(worker);
}

static bool has_successor(const Supervisor *worker)
{
    const Supervisor *newest = NULL;
    FOR_EACH (const Supervisor, other, cluster.workers)
        newest = g_str_equal(other->model.name, worker->model.name) ? other : newest;
    return newest != worker;
}

static void hear(void *subject, void *heard)
{
    Supervisor *worker = subject;
    ToWorker *message = heard;
    trace_message("told to", worker->client.process.name, message);
    if (message->dismissal) {
        PROMISE(has_successor(worker), "%s is dismissed, though it is the newest of its name", worker->model.name);
        leave(worker);
        return;
    }
    worker->last_heard = world.now;
    worker->draining |= message->drain;
    const Task *task = message->task;
    if (task && worker_clock(worker) <= task->expires && !find(worker->taken, task->attempt))
        take_task(worker, g_steal_pointer(&message->task));
    for (size_t i = 0; i < message->n_acks; i++)
        take_ack(worker, message->acks[i]);
    set_paused(worker, false);
}

static void keep_time(void *subject, void *unused)
{
    Supervisor *worker = subject;
    bool quiet = world.now - worker->last_heard > LEASE / 2;
    if (world.now - worker->last_heard > LEASE)
        set_paused(worker, true);
    if (worker->draining && (!worker->attempts->len || worker->paused))
        leave(worker);
    else
        send_heartbeat(worker, false);
    after(LEASE / (quiet ? 10 : 4), &worker->client.process, keep_time, worker, NULL);
}

Supervisor *worker_start(const WorkerModel *model)
{
    Supervisor *worker = WORLD_NEW(Supervisor);
    *worker = (Supervisor){.client.hear = hear,
                           .model = *model,
                           .session = random_id64(),
                           .started = 1 + cluster.workers->len,
                           .paused = true,
                           .attempts = world_list(),
                           .taken = world_list(),
                           .analyzers = world_list()};
    worker->clock_offset = (Millis)between(0, 3) * 1000000;
    Process *process = &worker->client.process;
    g_snprintf(process->name, sizeof process->name, "%s/%u", model->name, cluster.workers->len);
    g_ptr_array_add(cluster.workers, worker);
    after(0, process, keep_time, worker, NULL);
    return worker;
}

static void start_again(void *subject, void *unused)
{
    const Supervisor *worker = subject;
    if (!has_successor(worker))
        worker_start(&worker->model);
}

void worker_kill(Supervisor *worker)
{
    if (worker->client.process.dead)
        return;
    trace("%s is gone", worker->client.process.name);
    worker->client.process.dead = true;
    FOR_EACH (Attempt, attempt, worker->attempts)
        attempt->executor.dead = true;
    bool for_long = world.stormy && !worker->model.resident && one_in(10);
    Millis outage = between(1, for_long ? 50 * LEASE : one_in(2) ? LEASE / 10 : 2 * LEASE);
    promises_note_blow(for_long ? LONG_ABSENCE : worker->model.slots ? BLOW_TO_A_WORKER : BLOW_TO_A_CALL, outage);
    if (!worker->model.parent)
        after(outage, NULL, start_again, worker, NULL);
}

void worker_drain(Supervisor *worker)
{
    worker->draining = true;
    send_heartbeat(worker, false);
}
