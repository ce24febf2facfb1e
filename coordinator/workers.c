#include "coordinator/workers.h"

#include "common/collections.h"
#include "common/fault.h"
#include "coordinator/capacity.h"
#include "coordinator/execution.h"
#include "coordinator/job_log.h"
#include "coordinator/patience.h"

static void dismiss(Core *core, GBytes *peer, const char *why)
{
    ToWorker message = TO_WORKER__INIT;
    message.dismissal = (char *)why;
    core_send(core, peer, &message);
}

static Worker *find_namesake(const Core *core, const Heartbeat *heartbeat, uint64_t session)
{
    FOR_EACH (Worker, worker, core->scheduler.workers)
        if (worker->session != session && g_str_equal(worker->name, heartbeat->name))
            return worker;
    return NULL;
}

/* Returns NULL if it may not join. */
static Worker *admit(Core *core, Worker *known, GBytes *peer, const FromWorker *message)
{
    static const char replaced[] = "another worker has started under this name";
    const Heartbeat *heartbeat = message->heartbeat;
    for (Worker *earlier = NULL; (earlier = find_namesake(core, heartbeat, message->session));) {
        /* Until the later one has spoken it may be dead, and then this one will be wanted. */
        if (earlier->started > heartbeat->started) {
            if (earlier->heartbeat)
                dismiss(core, peer, replaced);
            return NULL;
        }
        if (earlier->peer)
            dismiss(core, earlier->peer, replaced);
        scheduler_remove_worker(core, earlier, "was started again");
    }
    if (!known && core->scheduler.workers->len >= MAX_WORKERS) {
        g_autofree char *why = g_strdup_printf("the coordinator has reached its limit of %d workers", MAX_WORKERS);
        dismiss(core, peer, why);
        return NULL;
    }
    core->options.log("worker %s joined from %s with %u slots", heartbeat->name, heartbeat->host, heartbeat->slots);
    return known ? known : scheduler_add_worker(core, heartbeat->name, message->session, heartbeat->started);
}

static Work *find_work(const Core *core, const Worker *worker, uint64_t attempt)
{
    Work *work = g_hash_table_lookup(core->scheduler.by_attempt, &attempt);
    return work && work->worker == worker ? work : NULL;
}

static Ack *add_ack(ToWorker *reply, Arena *arena, uint64_t attempt, const Work *work)
{
    Ack *ack = reply->acks[reply->n_acks++] = ARENA_NEW(arena, Ack, 1);
    ack__init(ack);
    ack->attempt = attempt;
    ack->verdict = !work ? ACK__VERDICT__FENCED : work->stopping ? ACK__VERDICT__STOP : ACK__VERDICT__GO_ON;
    ack->has_stands_until = work != NULL;
    ack->stands_until = work ? work_stands_until(work) : 0;
    return ack;
}

/* A staged run is safe to repeat whether or not it began, so that need not be saved before its first checkpoint. */
static void note_listed(Core *core, Work *work)
{
    if (work->posting->unasked && !work->lane->stages)
        core_save(core, work->record);
    work->posting->unasked = false;
}

/* A worker lists a task that it has begun until its end is acknowledged. If it has ever had this one, Redis has lost
 * that end, or another coordinator has taken it. If not, it is too late for it to take it. */
static void lose_unlisted(Work *work)
{
    Posting *posting = work->posting;
    posting->confirmed &= !posting->unasked;
    if (posting->confirmed)
        work_lose(work, fault_new("batch.lost", "worker %s no longer knows of the task", work->worker->name));
    else
        work_miss(work, fault_new("batch.lost", "worker %s never got the task", work->worker->name));
}

/* Whatever message was dropped, the two lists of attempts agree again after this. `clock` is the heartbeat's own. */
static void reconcile(Core *core, Worker *worker, Millis clock, ToWorker *reply, Arena *arena)
{
    const Heartbeat *heartbeat = worker->heartbeat;
    for (size_t i = 0; i < heartbeat->n_attempts; i++) {
        Work *work = find_work(core, worker, heartbeat->attempts[i]);
        if (work) {
            work->listed_at = clock;
            note_listed(core, work);
        }
        add_ack(reply, arena, heartbeat->attempts[i], work);
    }
    reply->ended_executions = ARENA_NEW(arena, uint64_t, heartbeat->n_executions);
    for (size_t i = 0; i < heartbeat->n_executions; i++)
        if (!execution_find(core, heartbeat->executions[i]))
            reply->ended_executions[reply->n_ended_executions++] = heartbeat->executions[i];
    for (guint i = worker->work->len; i-- > 0;) {
        Work *work = worker->work->pdata[i];
        /* While saving is held up, another attempt would only expire in the same queue. */
        bool expired = clock > work->posting->expires && core->groups_taken >= work->sent_by;
        if (work->listed_at != clock && (expired || heartbeat->leaving))
            lose_unlisted(work);
        else if (work->listed_at != clock && work->adopted)
            work_send_again(work);
    }
}

/* No worker of ours sends either, but anything may hold a worker's key. */
static void distrust_report(Report *report, const Worker *worker)
{
    if (!report->error && (report->state == REPORT__STATE__FAILED || report->state == REPORT__STATE__LOST))
        report->error = fault_new("batch.lost", "worker %s gave up the task, and did not say why", worker->name);
    if (!report->error && report->plan && report->plan->n_shares > MAX_PARTITIONS)
        report->error = fault_new("batch.limit", "worker %s planned over %d partitions", worker->name, MAX_PARTITIONS);
}

/* The last ack lets a batchlet or a plain writer act, and a failover must not forget that. It goes alone, since it is
 * dropped while no replica answers; the report then comes again. */
static void hold_back(Core *core, const Worker *worker, ToWorker *reply)
{
    ToWorker message = TO_WORKER__INIT;
    message.lease = (uint32_t)core->options.lease;
    message.n_acks = 1;
    message.acks = &reply->acks[--reply->n_acks];
    core_send_once_replicated(core, worker->peer, &message);
}

static void take_report(Core *core, Worker *worker, Report *report, ToWorker *reply, Arena *arena)
{
    Work *work = find_work(core, worker, report->attempt);
    /* One that was overtaken would wind the checkpoint back. One that is only repeated is answered again. */
    if (work && report->number < work->posting->last_report)
        return;
    Ack *ack = add_ack(reply, arena, report->attempt, work);
    ack->number = report->number;
    if (!work)
        return;
    note_listed(core, work);
    work->posting->last_report = report->number;
    distrust_report(report, worker);
    /* An error is stored and shown several times over, and a view of them all must still fit in a message. */
    if (report->error)
        fault_conceal(report->error, work->lane->execution->inputs, MAX_FAULT_SIZE);
    if (report->state != REPORT__STATE__RUNNING)
        work_end(work, report);
    else if (work->type->progress)
        work->type->progress(work, report, ack, arena);
    if (core->options.replicated && report->waiting && report->writer_kind == WRITER_KIND__PLAIN && work->worker &&
        work->kind == TASK__KIND__RUN)
        hold_back(core, worker, reply);
}

static void send_bundle(Core *core, const Worker *worker, const char *hash)
{
    FOR_EACH (const Work, work, worker->work) {
        const Execution *execution = work->lane->execution;
        if (g_str_equal(execution->launch->bundle_hash, hash)) {
            ToWorker message = TO_WORKER__INIT;
            message.lease = (uint32_t)core->options.lease;
            message.n_bundles = 1;
            message.bundles = (Binary *)&execution->bundle;
            core_send_now(core, worker->peer, &message);
            return;
        }
    }
}

/* Each once, however often it is named. */
static void send_bundles(Core *core, const Worker *worker, const FromWorker *message)
{
    if (!message->n_wanted_bundles)
        return;
    g_autoptr(GHashTable) sent = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < message->n_wanted_bundles; i++)
        if (g_hash_table_add(sent, message->wanted_bundles[i]))
            send_bundle(core, worker, message->wanted_bundles[i]);
}

/* In order and once. What follows a gap comes again with the next heartbeat. */
static void take_log(Core *core, Worker *worker, FromWorker *message)
{
    for (size_t i = 0; i < message->n_log; i++) {
        LogBatch *batch = message->log[i];
        if (batch->number != MAX(worker->last_log + 1, message->oldest_log))
            continue;
        worker->last_log = batch->number;
        Execution *execution = execution_find(core, batch->execution_id);
        if (execution)
            execution_take_log(execution, batch);
    }
}

static void converse(Core *core, Worker *worker, FromWorker *message, bool beat)
{
    g_auto(Arena) arena = {0};
    ToWorker reply = TO_WORKER__INIT;
    reply.drain = worker->draining;
    reply.acks = ARENA_NEW(&arena, Ack *, message->n_reports + worker->heartbeat->n_attempts);
    take_log(core, worker, message);
    reply.log_saved = worker->last_log;
    for (size_t i = 0; i < message->n_reports; i++)
        take_report(core, worker, message->reports[i], &reply, &arena);
    if (beat)
        reconcile(core, worker, message->clock, &reply, &arena);
    send_bundles(core, worker, message);
    if (beat || reply.n_acks || message->n_log)
        worker_send(core, worker, &reply);
}

static char *objection_to(const FromWorker *message)
{
    if (message->protocol != PROTOCOL_VERSION)
        return g_strdup_printf("this worker speaks protocol %u, and the coordinator protocol %d", message->protocol,
                               PROTOCOL_VERSION);
    if (message->heartbeat && protobuf_c_message_get_packed_size(&message->heartbeat->base) > MAX_HEARTBEAT_SIZE)
        return g_strdup_printf("this worker's name and labels exceed the limit of %zu bytes", MAX_HEARTBEAT_SIZE);
    return NULL;
}

void workers_hear(Core *core, GBytes *peer, FromWorker *message)
{
    g_autofree char *objection = objection_to(message);
    if (objection) {
        dismiss(core, peer, objection);
        return;
    }
    Worker *worker = g_hash_table_lookup(core->scheduler.by_session, &message->session);
    bool beat = message->heartbeat != NULL;
    if (!worker || !worker->heartbeat)
        worker = beat ? admit(core, worker, peer, message) : NULL;
    if (!worker)
        return;
    worker->last_heard = core->now.monotonic;
    worker->clock = CLAMP(message->clock, worker->clock, INT64_MAX / 2);
    g_bytes_unref(worker->peer);
    worker->peer = g_bytes_ref(peer);
    if (beat) {
        message_replace((void **)&worker->heartbeat, g_steal_pointer(&message->heartbeat));
        worker->draining |= worker->heartbeat->draining;
        scheduler_update_worker(core, worker);
    }
    converse(core, worker, message, beat);
    if (worker->heartbeat->leaving)
        scheduler_remove_worker(core, worker, "left");
}

void workers_tick(Core *core)
{
    for (guint i = core->scheduler.workers->len; i-- > 0;) {
        Worker *worker = core->scheduler.workers->pdata[i];
        if (core->now.monotonic - worker->last_heard > core->options.lease)
            scheduler_remove_worker(core, worker, "stopped answering");
    }
}

bool worker_is_shown(const Worker *worker)
{
    return worker->heartbeat && worker->heartbeat->slots;
}

static void add_info(const Worker *worker, Response *response)
{
    const Heartbeat *heartbeat = worker->heartbeat;
    WorkerInfo info = WORKER_INFO__INIT;
    info.name = worker->name;
    info.host = heartbeat->host;
    info.slots = heartbeat->slots;
    info.busy = worker->busy;
    info.n_labels = heartbeat->n_labels;
    info.labels = heartbeat->labels;
    info.join_time = worker->join_time;
    info.draining = worker->draining;
    APPEND(response, workers, message_copy(&info));
}

bool workers_drain(Core *core, const char *name, Response *response)
{
    FOR_EACH (Worker, worker, core->scheduler.workers) {
        if (!worker_is_shown(worker) || g_strcmp0(worker->name, name) != 0)
            continue;
        worker->draining = true;
        scheduler_update_worker(core, worker);
        ToWorker message = TO_WORKER__INIT;
        message.drain = true;
        worker_send(core, worker, &message);
        add_info(worker, response);
        return true;
    }
    return false;
}

void workers_list(const Core *core, Response *response)
{
    for (guint i = core->scheduler.workers->len; i-- > 0;)
        if (worker_is_shown(core->scheduler.workers->pdata[i]))
            add_info(core->scheduler.workers->pdata[i], response);
}
