#include "coordinator/posting.h"

#include "common/limits.h"

enum { PERMITS_AHEAD = 20 };

/* A batchlet has no files or tables to have checked, so all that asking would show is that its worker is alive. If that
 * has only just spoken, it gets a permit instead, which runs out before it could be given up. */
bool posting_may_permit(const Core *core, const Lane *lane, const Worker *worker)
{
    return lane->permits && !core->options.replicated && worker->last_heard == core->now.monotonic;
}

void posting_make(Core *core, Work *work, const Worker *worker)
{
    Posting *posting = work->posting;
    posting->attempt = core->options.random();
    posting->session = worker->session;
    set_string(&posting->worker, worker->name);
    posting->has_expires = posting->has_worker_started = posting->has_last_report = true;
    posting->expires = worker->clock + core->options.lease;
    posting->worker_started = worker->started;
    posting->last_report = 0;
    bool permitted = work->kind == TASK__KIND__RUN && posting_may_permit(core, work->lane, worker);
    posting->confirmed = posting->has_unasked = posting->unasked = permitted;
    work->permitted_until = permitted ? worker->clock + core->options.lease / 2 : 0;
    work->permit_group = core->groups_taken + 1;
    if (work->record)
        core_save(core, work->record);
}

/* Where partitions follow each other faster than Redis syncs, the next few are posted early, to start without waiting.
 */
void posting_make_ahead(Core *core, const Lane *lane, const Worker *worker)
{
    const GList *link = lane->waiting.head;
    for (int ahead = 0; link && ahead < PERMITS_AHEAD; ahead++, link = link->next) {
        Work *work = link->data;
        if (work->permitted_until)
            continue;
        posting_make(core, work, worker);
        /* A successor cannot tell whether it was sent, and has to wait for as long as it could still begin. */
        work->posting->expires = work->permitted_until;
    }
}

static void refuse_task(void *data)
{
    Work *work = data;
    if (work->worker)
        work_end_unreported(
            work, REPORT__STATE__FAILED,
            fault_new("batch.limit",
                      "the parameters, contexts and checkpoints that a worker needs for this exceed the "
                      "limit of %zu MiB for a message\nhint: Keep less in checkpoints, or use fewer partitions.",
                      MAX_MESSAGE_SIZE / MEBIBYTE));
}

void posting_send(Core *core, Work *work)
{
    const Posting *posting = work->posting;
    g_auto(Arena) arena = {0};
    Task task = TASK__INIT;
    task.attempt = posting->attempt;
    task.expires = posting->expires;
    task.kind = work->kind;
    task.permitted_until = work->permitted_until;
    execution_describe(work->lane->execution, &task);
    work->type->describe(work, &task, &arena);
    ToWorker message = TO_WORKER__INIT;
    message.task = &task;
    message.lease = (uint32_t)core->options.lease;
    /* A run with no permit asks before it begins, and the answer waits until its posting is saved. */
    bool at_once =
        work->kind == TASK__KIND__RUN && (!work->permitted_until || work->permit_group <= core->groups_saved);
    if (!message_check_size(&task, "a task", NULL))
        core_later(core, refuse_task, work);
    else if (at_once)
        core_send_now(core, work->worker->peer, &message);
    else
        core_send(core, work->worker->peer, &message);
}
