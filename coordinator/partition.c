#include "coordinator/partition.h"

#include "common/collections.h"
#include "common/totals.h"
#include "common/value.h"
#include "coordinator/activity.h"
#include "coordinator/analysis.h"
#include "coordinator/declarations.h"
#include "coordinator/job_log.h"
#include "coordinator/relay.h"
#include "coordinator/step.h"
#include "coordinator/step_task.h"

static bool is_whole(const Partition *partition)
{
    return partition->step->record->layout == STEP_RECORD__LAYOUT__WHOLE;
}

static void save(Partition *partition)
{
    core_save(partition->step->execution->core, partition->record);
}

static void set_status(Partition *partition, Status status)
{
    Step *step = partition->step;
    PartitionInfo *info = partition->record->info;
    step->unfinished = step->unfinished + status_is_running(status) - status_is_running(info->batch_status);
    if (!is_whole(partition))
        step->record->info->partitions_completed +=
            (uint32_t)((status == STATUS__COMPLETED) - (info->batch_status == STATUS__COMPLETED));
    info->batch_status = status;
    info->has_end_time = info->has_start_time && !status_is_running(status);
    info->end_time = info->has_end_time ? step->execution->core->now.wall : 0;
    save(partition);
}

static void set_progress(Partition *partition, const Metrics *metrics, double progress)
{
    Step *step = partition->step;
    PartitionInfo *info = partition->record->info;
    metrics_add(step->record->info->metrics, info->metrics, -1);
    metrics_add(info->metrics, info->metrics, -1);
    if (metrics)
        metrics_add(info->metrics, metrics, 1);
    metrics_add(step->record->info->metrics, info->metrics, 1);
    step->progress += progress - info->progress;
    info->progress = progress;
}

static void take_counts(Partition *partition, const Report *report, double progress)
{
    /* Until it has loaded its checkpoint, an attempt knows less than we do. */
    if (!report->checkpoint && partition->record->share->checkpoint)
        return;
    uint64_t skips_before = metrics_skips(partition->record->info->metrics);
    set_progress(partition, report->metrics, progress);
    uint64_t skips = metrics_skips(partition->record->info->metrics);
    /* One more, since a skip under a shared limit is counted one report before its reject comes. */
    size_t fresh = skips >= skips_before ? MIN(skips - skips_before + 1, report->n_rejects) : 0;
    for (size_t i = report->n_rejects - fresh; i < report->n_rejects; i++)
        activity_add_reject(partition->step, report->rejects[i]);
    activity_sample(partition->step);
}

static void fall_back_to_checkpoint(Partition *partition)
{
    const PartitionRecord *record = partition->record;
    const Checkpoint *checkpoint = record->share->checkpoint;
    bool own = checkpoint && checkpoint->step_execution_id == record->step_execution_id;
    set_progress(partition, own ? checkpoint->metrics : NULL, checkpoint ? record->info->progress : 0);
}

static void take_persistent_data(Partition *partition, const Scopes *scopes)
{
    Step *step = partition->step;
    Binary *own = is_whole(partition) ? &step->record->scopes->step_persistent : &partition->record->persistent;
    set_binary(own, scopes->step_persistent.data, scopes->step_persistent.len);
    if (is_whole(partition)) {
        set_binary(&step->record->scopes->job_persistent, scopes->job_persistent.data, scopes->job_persistent.len);
        core_save(step->execution->core, step->record);
    }
}

/* An earlier execution whose seal failed has committed more than it could count. */
static void correct_earlier(const Partition *partition, const Checkpoint *checkpoint)
{
    uint32_t number = partition->record->info->partition;
    for (Step *earlier = partition->step->earlier; earlier; earlier = earlier->earlier) {
        if (earlier->record->info->step_execution_id != checkpoint->step_execution_id ||
            number >= earlier->partitions->len)
            continue;
        Partition *then = earlier->partitions->pdata[number];
        set_progress(then, checkpoint->metrics, then->record->info->progress);
        save(then);
        core_save(earlier->execution->core, earlier->record);
    }
}

static void tell_analyzer(const Partition *partition, Note *const *notes, size_t count)
{
    if (!partition->record->recomputed)
        analysis_add(partition->step, notes, count);
}

static void take_checkpoint(Partition *partition, Checkpoint *checkpoint)
{
    PartitionRecord *record = partition->record;
    const Checkpoint *known = record->share->checkpoint;
    if (!checkpoint || (known && known->sequence == checkpoint->sequence))
        return;
    if (checkpoint->n_notes && checkpoint->notes[0]->sequence > MAX(record->last_note, known ? known->sequence : 0) + 1)
        analysis_note_gap(partition->step, record->info->partition);
    if (checkpoint->step_execution_id != record->step_execution_id)
        correct_earlier(partition, checkpoint);
    size_t seen = 0;
    while (seen < checkpoint->n_notes && checkpoint->notes[seen]->sequence <= record->last_note)
        seen++;
    if (seen < checkpoint->n_notes) {
        tell_analyzer(partition, checkpoint->notes + seen, checkpoint->n_notes - seen);
        record->last_note = checkpoint->notes[checkpoint->n_notes - 1]->sequence;
    }
    CLEAR_MESSAGES(checkpoint, notes);
    SET_MESSAGE(record->share->checkpoint, checkpoint);
    take_persistent_data(partition, checkpoint->scopes);
    record->posting->losses = 0;
    save(partition);
}

static void count_attempt(Partition *partition)
{
    PartitionInfo *info = partition->record->info;
    info->attempts++;
    info->has_start_time = true;
    info->start_time = partition->step->execution->core->now.wall;
    activity_sample(partition->step);
    set_string(&info->worker, partition->work.worker->name);
    set_status(partition, STATUS__STARTED);
}

/* Its leave to begin is saved with its posting. It still asks, but unless it has something new to declare, the answer
 * waits for that one sync and not for a second. */
static void presume_staged(PartitionRecord *record)
{
    Posting *posting = record->posting;
    posting->confirmed = posting->has_unasked = posting->unasked = true;
    record->writer_kind = WRITER_KIND__STAGED;
}

static bool asks_to_begin(const PartitionRecord *record, const Report *report)
{
    bool presumed = record->posting->has_unasked && record->writer_kind == WRITER_KIND__STAGED;
    return !record->posting->confirmed || (presumed && report->number == 1);
}

static void describe(Work *work, Task *task, Arena *arena)
{
    Partition *partition = work->owner;
    PartitionRecord *record = partition->record;
    /* A task that is sent again is the same attempt. */
    if (record->info->batch_status != STATUS__STARTED) {
        count_attempt(partition);
        if (work->lane->stages && !record->share->checkpoint)
            presume_staged(record);
    }
    step_describe(partition->step, task);
    step_describe_context(partition->step, task);
    task->n_shares = 1;
    task->shares = &record->share;
    if (is_whole(partition))
        return;
    relay_describe(partition, task);
    Binary job_persistent = task->scopes->job_persistent;
    task->scopes = ARENA_NEW(arena, Scopes, 1);
    scopes__init(task->scopes);
    task->scopes->job_persistent = job_persistent;
    task->scopes->step_persistent = record->persistent;
}

/* The attempt asks whether it may begin. */
static void confirm(Partition *partition, const Report *report, Ack *ack, Arena *arena)
{
    PartitionRecord *record = partition->record;
    Step *step = partition->step;
    if (!report->error && !declarations_suit_host(step, report, partition->work.worker)) {
        record->info->attempts--;
        set_status(partition, STATUS__STARTING);
        work_requeue(&partition->work);
        ack->verdict = ACK__VERDICT__FENCED;
        return;
    }
    g_autofree char *refusal = report->error ? NULL : declarations_accept(partition, report);
    if (refusal) {
        ack->verdict = ACK__VERDICT__REFUSED;
        ack->refusal = arena_copy(arena, refusal, strlen(refusal));
        return;
    }
    if (!record->posting->confirmed || record->writer_kind != report->writer_kind || record->n_declarations)
        save(partition);
    record->posting->confirmed = true;
    if (report->error)
        return;
    record->writer_kind = report->writer_kind;
    step->lane.stages |= report->writer_kind == WRITER_KIND__STAGED;
    if (report->stages_files && !step->record->stages_files) {
        step->record->stages_files = true;
        core_save(step->execution->core, step->record);
    }
}

static void progress(Work *work, Report *report, Ack *ack, Arena *arena)
{
    Partition *partition = work->owner;
    if (report->repeatable != partition->record->repeatable) {
        partition->record->has_repeatable = partition->record->repeatable = report->repeatable;
        save(partition);
    }
    if (asks_to_begin(partition->record, report)) {
        confirm(partition, report, ack, arena);
        return;
    }
    take_checkpoint(partition, report->checkpoint);
    take_counts(partition, report, report->progress);
    ack->skips_elsewhere =
        metrics_skips(partition->step->record->info->metrics) - metrics_skips(partition->record->info->metrics);
}

static void explain_loss(const Partition *partition, Fault *fault, bool repeatable)
{
    g_autofree char *cause = fault->message;
    if (repeatable)
        fault->message = g_strdup_printf("%s, and so %u attempts in a row were lost with no progress", cause,
                                         partition->record->posting->losses);
    else
        fault->message = g_strdup_printf(
            "%s while %s, which is not run again unasked\nhint: Check what it has done, and restart. If it is safe to "
            "repeat, set the step property batch.idempotent to true.",
            cause,
            partition->step->element->chunk ? "the writer may have been at a chunk" : "the batchlet was running");
}

/* Returns whether another attempt will follow. */
static bool survive_loss(Partition *partition, Report *report)
{
    Step *step = partition->step;
    const PartitionRecord *record = partition->record;
    if (step_is_stopping(step)) {
        report->state = REPORT__STATE__STOPPED;
        g_clear_pointer(&report->error, message_free);
        return false;
    }
    bool repeatable = !record->posting->confirmed || record->writer_kind != WRITER_KIND__PLAIN || record->repeatable ||
                      step->settings.idempotent;
    if (!repeatable || !work_retry(&partition->work, &step->lane)) {
        explain_loss(partition, report->error, repeatable);
        return false;
    }
    execution_log(step->execution, step, "%s; partition %u will resume from its checkpoint", report->error->message,
                  record->info->partition);
    set_status(partition, STATUS__STARTING);
    return true;
}

static void take_last_words(Partition *partition, Report *report)
{
    PartitionRecord *record = partition->record;
    take_checkpoint(partition, report->checkpoint);
    if (report->crashed) {
        record->share->ever_lost |= record->posting->confirmed;
        record->unsealed |= record->posting->confirmed && record->writer_kind == WRITER_KIND__TRANSACTIONAL;
        fall_back_to_checkpoint(partition);
        return;
    }
    if (report->claim != REPORT__CLAIM__UNCLAIMED)
        record->unsealed = report->claim == REPORT__CLAIM__IN_DOUBT;
    take_counts(partition, report, report->state == REPORT__STATE__COMPLETED ? 1 : report->progress);
    tell_analyzer(partition, report->parting_notes, report->n_parting_notes);
    if (!report->scopes)
        return;
    take_persistent_data(partition, report->scopes);
    if (is_whole(partition))
        SET_MESSAGE(partition->step->record->scopes, report->scopes);
}

static void end(Work *work, Report *report)
{
    Partition *partition = work->owner;
    Step *step = partition->step;
    PartitionInfo *info = partition->record->info;
    take_last_words(partition, report);
    if (report->state == REPORT__STATE__LOST && survive_loss(partition, report))
        return;

    Status status = report->state == REPORT__STATE__COMPLETED ? STATUS__COMPLETED : STATUS__STOPPED;
    if (report->error || (status == STATUS__STOPPED && report->crashed && info->attempts && step->record->info->error))
        status = STATUS__FAILED;
    SET_MESSAGE(info->error, report->error);
    const char *exit_status = report->scopes ? report->scopes->step_exit_status : NULL;
    execution_show_exit_status(step->execution, &info->exit_status, exit_status);
    if (!exit_status)
        info->exit_status = g_strdup(status_name(status));
    partition->record->share->completed = status == STATUS__COMPLETED;
    set_status(partition, status);
    if (status == STATUS__COMPLETED)
        relay_hand_on(partition);
    if (info->attempts) {
        Note note = NOTE__INIT;
        note.batch_status = (char *)status_name(status);
        note.exit_status = exit_status ? (char *)exit_status : info->exit_status;
        tell_analyzer(partition, &(Note *){&note}, 1);
    }
    if (!step->unfinished)
        step_poke(step);
}

void partitions_start(Step *step)
{
    static const WorkType type = {describe, progress, end};
    step->lane.most = step->record->threads;
    step->lane.permits = step->element->batchlet != NULL;
    FOR_EACH (Partition, partition, step->partitions) {
        partition->work.type = &type;
        /* A chunk step that has become a batchlet has to ask, and be refused. */
        step->lane.permits &= !partition->record->share->checkpoint;
        if (status_is_running(partition->record->info->batch_status))
            work_submit(&partition->work, &step->lane, TASK__KIND__RUN);
        /* It was posted ahead by an earlier coordinator, which may have sent it too. */
        if (partition->work.worker && partition->record->info->batch_status == STATUS__STARTING)
            count_attempt(partition);
    }
    relay_arrange(step);
    if (step_is_stopping(step) || step->record->outcome != STATUS__COMPLETED)
        partitions_stop(step);
}

void partitions_stop(Step *step)
{
    FOR_EACH (Partition, partition, step->partitions) {
        if (partition->work.worker)
            set_status(partition, STATUS__STOPPING);
        work_stop(&partition->work, step->record->forced);
    }
}

bool partitions_add_up(const Step *step, Arena *arena, Binary *packed)
{
    BatchValue sum = {0};
    FOR_EACH (const Partition, partition, step->partitions) {
        const Checkpoint *checkpoint = partition->record->share->checkpoint;
        BatchValue totals;
        if (checkpoint && value_unpack(arena, checkpoint->totals, &totals, NULL) && !totals_merge(&sum, &totals))
            return false;
    }
    *packed = value_pack(arena, &sum);
    return true;
}

void partition_seal(Partition *partition, Checkpoint *stored)
{
    const Checkpoint *known = partition->record->share->checkpoint;
    if (stored && (!known || known->sequence != stored->sequence)) {
        take_checkpoint(partition, stored);
        fall_back_to_checkpoint(partition);
    }
    partition->record->unsealed = false;
    save(partition);
}

bool partition_can_recompute(const Partition *partition)
{
    return partition->record->writer_kind == WRITER_KIND__STAGED;
}

void partition_reset(Partition *partition)
{
    PartitionRecord *record = partition->record;
    g_clear_pointer(&record->share->checkpoint, message_free);
    record->share->completed = record->inherited = false;
    record->has_recomputed = record->recomputed = true;
    set_binary(is_whole(partition) ? &partition->step->record->scopes->step_persistent : &record->persistent, NULL, 0);
    const StepRecord *step = partition->step->record;
    if (is_whole(partition))
        set_binary(&step->scopes->job_persistent, step->context_values.data, step->context_values.len);
    set_progress(partition, NULL, 0);
    set_status(partition, STATUS__STARTING);
}
