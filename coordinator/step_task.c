#include "coordinator/step_task.h"

#include "common/collections.h"
#include "coordinator/job_log.h"
#include "coordinator/partition.h"
#include "coordinator/phases.h"
#include "coordinator/planning.h"
#include "coordinator/recomputation.h"
#include "coordinator/step.h"
#include "coordinator/walk.h"

void step_describe(Step *step, Task *task)
{
    task->element = step->record->info->step_name;
    task->step = step->record->info;
    task->step_key = step->key;
    task->generation = step->record->generation;
    for (const Step *earlier = step->earlier; earlier; earlier = earlier->earlier)
        task->has_written |=
            earlier->record->generation == task->generation && earlier->record->info->metrics->write_count;
    task->scopes = step->record->scopes;
}

void step_describe_context(const Step *step, Task *task)
{
    task->has_context_values = step->record->has_context_values;
    task->context_values = step->record->context_values;
}

static void list_shares(const Step *step, bool unsealed_only, Task *task, Arena *arena)
{
    task->shares = ARENA_NEW(arena, Share *, step->partitions->len);
    FOR_EACH (const Partition, partition, step->partitions)
        if (!unsealed_only || partition->record->unsealed)
            task->shares[task->n_shares++] = partition->record->share;
}

static void describe_task(Work *work, Task *task, Arena *arena)
{
    Step *step = work->owner;
    StepRecord *record = step->record;
    step_describe(step, task);
    task->method = (char *)phases[record->phase].method;
    task->rolled_back = record->rolled_back;
    if (record->outcome == STATUS__FAILED) {
        task->step = memcpy(ARENA_NEW(arena, StepInfo, 1), record->info, sizeof(StepInfo));
        task->step->batch_status = STATUS__FAILED;
    }
    if (work->kind == TASK__KIND__SPLIT) {
        task->slots = lane_slots(&step->lane);
        const Step *earlier = planning_resumes(step);
        if (earlier && earlier->record->layout == record->layout)
            list_shares(earlier, false, task, arena);
    } else if (work->kind == TASK__KIND__CALL) {
        task->has_totals = partitions_add_up(step, arena, &task->totals);
    } else {
        step_describe_context(step, task);
        list_shares(step, work->kind == TASK__KIND__SEAL && record->phase != PHASE(UNPUBLISH), task, arena);
    }
}

static Lane *lane_for(Step *step, Task__Kind kind)
{
    if (kind == TASK__KIND__CALL)
        return &step->execution->resident_lane;
    return kind == TASK__KIND__SEAL || kind == TASK__KIND__DISCARD ? &step->chores : &step->lane;
}

static void end_chore(Step *step, const Report *report)
{
    bool seal = step->work.kind == TASK__KIND__SEAL;
    /* The step's result stands either way: a restart claims the rows again, and staged files are hidden. */
    if (report->error)
        execution_log(step->execution, step, "could not %s: %s",
                      seal ? "shut out the lost attempts" : "remove the staged files", report->error->message);
    if (!seal)
        step->record->discarded = !report->error;
    for (size_t i = 0; seal && report->plan && i < report->plan->n_shares; i++) {
        Share *share = report->plan->shares[i];
        if (share->partition < step->partitions->len)
            partition_seal(step->partitions->pdata[share->partition], share->checkpoint);
    }
}

static void end_task(Work *work, Report *report)
{
    Step *step = work->owner;
    StepRecord *record = step->record;
    record->publisher_lost |= work->kind == TASK__KIND__PUBLISH && report->crashed;
    Lane *lane = lane_for(step, work->kind);
    /* As in step_stop(): another attempt might wait for a worker for ever. */
    if (report->state == REPORT__STATE__LOST && lane == &step->lane && step_is_stopping(step)) {
        report->state = REPORT__STATE__STOPPED;
        g_clear_pointer(&report->error, message_free);
    }
    if (report->state == REPORT__STATE__LOST && work_retry(work, lane))
        return;
    step_poke(step);
    if (lane == &step->chores)
        end_chore(step, report);
    else if (report->error && recomputation_start(step, report))
        return;
    else if (report->error)
        step_fail(step, report->error);
    else if (report->state == REPORT__STATE__STOPPED)
        step_note_stopped(step);
    if (report->scopes)
        message_replace((void **)&record->scopes, g_steal_pointer(&report->scopes));
    if (report->plan && record->phase <= PHASE(SPLIT) && !report->error)
        planning_apply(step, report->plan);
    if (record->phase < PHASE(ENDED))
        record->phase++;
    else if (work->kind == TASK__KIND__SEAL && step_has_files_to_sweep(step))
        work_submit(work, lane, TASK__KIND__DISCARD);
    else
        walk_step_swept(step);
}

void step_task_submit(Step *step)
{
    static const WorkType type = {.describe = describe_task, .end = end_task};
    bool seals_late = step->record->phase == PHASE(ENDED) && step_has_rows_to_sweep(step);
    Task__Kind kind = seals_late ? TASK__KIND__SEAL : phases[step->record->phase].kind;
    step->work.type = &type;
    work_submit(&step->work, lane_for(step, kind), kind);
}
