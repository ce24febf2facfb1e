#include "common/collections.h"
#include "coordinator/execution.h"
#include "coordinator/posting.h"

enum { QUICK_SUCCESSION = 5 };
enum { MOST_LOSSES = 3, EXCUSED_MISSES = 6 };

static void worker_free(void *data)
{
    Worker *worker = data;
    g_free(worker->name);
    message_free(worker->heartbeat);
    g_bytes_unref(worker->peer);
    g_ptr_array_unref(worker->work);
    g_free(worker);
}

void scheduler_init(Scheduler *scheduler)
{
    *scheduler = (Scheduler){.workers = g_ptr_array_new_with_free_func(worker_free),
                             .by_session = g_hash_table_new(g_int64_hash, g_int64_equal),
                             .by_attempt = g_hash_table_new(g_int64_hash, g_int64_equal)};
}

void scheduler_clear(Scheduler *scheduler)
{
    g_hash_table_unref(scheduler->by_session);
    g_hash_table_unref(scheduler->by_attempt);
    g_ptr_array_unref(scheduler->workers);
}

/* A link's data says whether it is in its queue. */
static void set_membership(GQueue *queue, GList *link, void *member, bool wanted)
{
    if (wanted && !link->data) {
        link->data = member;
        g_queue_push_tail_link(queue, link);
    } else if (!wanted && link->data) {
        g_queue_unlink(queue, link);
        link->data = NULL;
    }
}

unsigned lane_startable(const Lane *lane)
{
    return lane->most ? MIN(lane->waiting.length, lane->most - MIN(lane->running, lane->most)) : lane->waiting.length;
}

static void update_lane(Lane *lane)
{
    bool ready = lane_startable(lane) > 0;
    set_membership(&lane->execution->core->scheduler.lanes[lane->kind], &lane->link, lane, ready);
    if (!ready)
        lane->starved_since = 0;
    lane->stranded &= ready;
}

static bool takes_work(const Worker *worker)
{
    return worker->heartbeat && !worker->draining;
}

void scheduler_update_worker(Core *core, Worker *worker)
{
    set_membership(&core->scheduler.free_workers, &worker->free_link, worker,
                   takes_work(worker) && worker->busy < worker->heartbeat->slots);
}

Worker *scheduler_add_worker(Core *core, const char *name, uint64_t session, int64_t started)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.name = g_strdup(name),
                       .session = session,
                       .started = started,
                       .last_heard = core->now.monotonic,
                       .join_time = core->now.wall,
                       .work = g_ptr_array_new()};
    g_ptr_array_add(core->scheduler.workers, worker);
    g_hash_table_insert(core->scheduler.by_session, &worker->session, worker);
    return worker;
}

void scheduler_remove_worker(Core *core, Worker *worker, const char *how)
{
    core->options.log("worker %s %s", worker->name, how);
    while (worker->work->len)
        work_lose(worker->work->pdata[0], fault_new("batch.lost", "worker %s %s", worker->name, how));
    set_membership(&core->scheduler.free_workers, &worker->free_link, worker, false);
    g_hash_table_remove(core->scheduler.by_session, &worker->session);
    g_ptr_array_remove(core->scheduler.workers, worker);
}

void worker_send(Core *core, const Worker *worker, ToWorker *message)
{
    message->lease = (uint32_t)core->options.lease;
    if (worker->peer)
        core_send(core, worker->peer, message);
}

static bool has_label(const Heartbeat *heartbeat, const char *label)
{
    for (size_t i = 0; i < heartbeat->n_labels; i++)
        if (g_str_equal(heartbeat->labels[i], label))
            return true;
    return false;
}

static bool is_fit(const Worker *worker, const Lane *lane)
{
    const Heartbeat *heartbeat = worker->heartbeat;
    if (!takes_work(worker) || lane->kind == LANE_RESIDENT)
        return takes_work(worker) && heartbeat->resident;
    for (char **label = lane->labels; label && *label; label++)
        if (!has_label(heartbeat, *label))
            return false;
    bool may_serve = heartbeat->slots || (heartbeat->resident && lane->stranded);
    return may_serve && (!lane->host || g_str_equal(lane->host, heartbeat->host));
}

static Worker *any_fit_worker(const Lane *lane)
{
    FOR_EACH (Worker, worker, lane->execution->core->scheduler.workers)
        if (is_fit(worker, lane))
            return worker;
    return NULL;
}

static Worker *free_fit_worker(const Lane *lane)
{
    for (GList *link = lane->execution->core->scheduler.free_workers.head; link; link = link->next)
        if (is_fit(link->data, lane))
            return link->data;
    return NULL;
}

unsigned lane_slots(const Lane *lane)
{
    unsigned slots = 0;
    FOR_EACH (const Worker, worker, lane->execution->core->scheduler.workers)
        slots += is_fit(worker, lane) ? worker->heartbeat->slots : 0;
    return slots;
}

char *lane_describe_need(const Lane *lane)
{
    if (!lane->waiting.length || any_fit_worker(lane))
        return NULL;
    GString *need = g_string_new(lane->kind == LANE_RESIDENT ? "a worker on the coordinator's host" : "a worker");
    for (char **label = lane->labels; label && *label; label++)
        g_string_append_printf(need, "%s\"%s\"", label == lane->labels ? " labelled " : " and ", *label);
    if (lane->host)
        g_string_append_printf(need, " on %s, the only host that may open the step's target", lane->host);
    return g_string_free(need, false);
}

char *lane_describe_wait(const Lane *lane)
{
    char *need = lane_describe_need(lane);
    return need ? need : g_strdup("a free slot");
}

static void attach(Core *core, Work *work, Worker *worker)
{
    Lane *lane = work->lane;
    work->worker = worker;
    g_ptr_array_add(worker->work, work);
    g_hash_table_insert(core->scheduler.by_attempt, &work->posting->attempt, work);
    lane->running++;
    worker->busy += lane->kind == LANE_SLOT;
    lane->execution->slots_in_use += lane->kind == LANE_SLOT;
    execution_note_worker(lane->execution, worker);
    scheduler_update_worker(core, worker);
    update_lane(lane);
}

static void detach(Core *core, Work *work)
{
    Lane *lane = g_steal_pointer(&work->lane);
    Worker *worker = g_steal_pointer(&work->worker);
    set_membership(&lane->waiting, &work->link, work, false);
    core->scheduler.resident_work -= lane->kind == LANE_RESIDENT;
    if (worker) {
        g_ptr_array_remove(worker->work, work);
        g_hash_table_remove(core->scheduler.by_attempt, &work->posting->attempt);
        lane->running--;
        worker->busy -= lane->kind == LANE_SLOT;
        lane->execution->slots_in_use -= lane->kind == LANE_SLOT;
        scheduler_update_worker(core, worker);
    } else {
        work->posting->confirmed = false;
    }
    work->posting->attempt = 0;
    work->permitted_until = 0;
    update_lane(lane);
    if (work->record)
        core_save(core, work->record);
}

static Report *made_up(Report__State state, Fault *taken)
{
    Report *report = message_new(&report__descriptor);
    report->state = state;
    report->crashed = true;
    report->error = taken;
    return report;
}

void work_end_unreported(Work *work, Report__State state, Fault *fault)
{
    g_autoptr(Report) report = made_up(state, fault);
    work_end(work, report);
}

static void start_next(Core *core, Lane *lane, Worker *worker)
{
    Work *work = lane->waiting.head->data;
    set_membership(&lane->waiting, &work->link, work, false);
    /* Both go to the back of their queues. */
    set_membership(&core->scheduler.lanes[lane->kind], &lane->link, lane, false);
    if (lane->kind == LANE_SLOT)
        set_membership(&core->scheduler.free_workers, &worker->free_link, worker, false);
    lane->starved_since = 0;

    Posting *posting = work->posting;
    bool permits = posting_may_permit(core, lane, worker);
    if (!permits || posting->session != worker->session || work->permitted_until <= worker->clock)
        posting_make(core, work, worker);
    /* The next group has its letter, and the loop takes none after that until it has sent them all. */
    work->sent_by = core->groups_taken + 2;
    attach(core, work, worker);
    if (permits && work->permitted_until && core->now.monotonic - lane->last_start <= QUICK_SUCCESSION)
        posting_make_ahead(core, lane, worker);
    lane->last_start = core->now.monotonic;
    posting_send(core, work);
}

/* A free slot goes to the job that has the fewest, and among equals to the one that has waited longest. */
static bool fill_one_slot(Core *core)
{
    Lane *best = NULL;
    for (GList *link = core->scheduler.lanes[LANE_SLOT].head; link; link = link->next) {
        Lane *lane = link->data;
        if ((!best || lane->execution->slots_in_use < best->execution->slots_in_use) && free_fit_worker(lane))
            best = lane;
        if (best && best->execution->slots_in_use == 0)
            break;
    }
    if (best)
        start_next(core, best, free_fit_worker(best));
    return best != NULL;
}

void scheduler_dispatch(Core *core)
{
    for (LaneKind kind = LANE_CHORE; kind < LANE_KINDS; kind++) {
        for (GList *link = core->scheduler.lanes[kind].head, *next = NULL; link; link = next) {
            next = link->next;
            Worker *worker = any_fit_worker(link->data);
            if (worker)
                start_next(core, link->data, worker);
        }
    }
    while (core->scheduler.free_workers.length && fill_one_slot(core))
        continue;
}

bool scheduler_needs_resident(const Scheduler *scheduler)
{
    for (const GList *link = scheduler->lanes[LANE_CHORE].head; link; link = link->next)
        if (((const Lane *)link->data)->stranded)
            return true;
    return scheduler->resident_work > 0;
}

void work_submit(Work *work, Lane *lane, Task__Kind kind)
{
    Core *core = lane->execution->core;
    Posting *posting = work->posting;
    work->lane = lane;
    work->kind = kind;
    work->stopping = false;
    work->adopted = posting->attempt != 0;
    core->scheduler.resident_work += lane->kind == LANE_RESIDENT;
    if (posting->attempt) {
        Worker *worker = g_hash_table_lookup(core->scheduler.by_session, &posting->session);
        if (!worker)
            worker = scheduler_add_worker(core, posting->worker, posting->session, posting->worker_started);
        attach(core, work, worker);
    } else {
        posting->confirmed = posting->unasked = false;
        set_membership(&lane->waiting, &work->link, work, true);
        update_lane(lane);
    }
}

void work_hasten(Work *work)
{
    if (!work->link.data)
        return;
    g_queue_unlink(&work->lane->waiting, &work->link);
    g_queue_push_head_link(&work->lane->waiting, &work->link);
}

void work_send_again(Work *work)
{
    const Lane *lane = work->lane;
    const Worker *worker = work->worker;
    work->adopted = false;
    /* Partitions that were posted ahead are adopted too, and there is no room for them all. */
    bool crowded = (lane->most && lane->running > lane->most) || worker->busy > worker->heartbeat->slots;
    if (!crowded && !work->stopping && worker->clock <= work->posting->expires)
        posting_send(lane->execution->core, work);
}

bool work_retry(Work *work, Lane *lane)
{
    if (work->posting->losses >= MOST_LOSSES)
        return false;
    work_submit(work, lane, work->kind);
    return true;
}

static void send_verdict(Core *core, const Work *work, Ack__Verdict verdict)
{
    Ack ack = ACK__INIT;
    ack.attempt = work->posting->attempt;
    ack.verdict = verdict;
    ToWorker message = TO_WORKER__INIT;
    message.n_acks = 1;
    message.acks = &(Ack *){&ack};
    worker_send(core, work->worker, &message);
}

void work_requeue(Work *work)
{
    Lane *lane = work->lane;
    detach(lane->execution->core, work);
    work_submit(work, lane, work->kind);
}

void work_stop(Work *work, bool force)
{
    if (!work->lane)
        return;
    work->stopping = true;
    if (work->worker)
        send_verdict(work->lane->execution->core, work, force ? ACK__VERDICT__FENCED : ACK__VERDICT__STOP);
    if (force || !work->worker)
        work_end_unreported(work, REPORT__STATE__STOPPED, NULL);
}

static void conclude(Work *work, Report *report, bool excused)
{
    detach(work->lane->execution->core, work);
    if (report->state != REPORT__STATE__LOST)
        work->posting->losses = work->misses = 0;
    else if (!excused)
        work->posting->losses++;
    work->type->end(work, report);
}

void work_end(Work *work, Report *report)
{
    conclude(work, report, false);
}

void work_lose(Work *work, Fault *taken)
{
    work_end_unreported(work, REPORT__STATE__LOST, taken);
}

void work_miss(Work *work, Fault *taken)
{
    g_autoptr(Report) report = made_up(REPORT__STATE__LOST, taken);
    conclude(work, report, ++work->misses <= EXCUSED_MISSES);
}
