#include "coordinator/job_call.h"

#include "coordinator/cursor.h"

static void describe_call(Work *work, Task *task, Arena *arena)
{
    Cursor *cursor = work->owner;
    CursorRecord *record = cursor->record;
    cursor_lend_persistent_data(cursor);
    task->scopes = record->scopes;
    if (record->phase != PHASE(DECIDING)) {
        task->method = record->phase == PHASE(BEFORE_JOB) ? "beforeJob" : "afterJob";
        if (record->ending == ENDING(FAIL)) {
            task->job_status = STATUS__FAILED;
            task->job_error = record->error;
        }
        return;
    }
    task->method = "decide";
    task->element = record->element;
    task->finished_steps = ARENA_NEW(arena, FinishedStep *, record->n_last_steps);
    for (size_t i = 0; i < record->n_last_steps; i++) {
        const Step *step = g_hash_table_lookup(cursor->execution->by_id, &record->last_steps[i]);
        g_autoptr(StepInfo) view = step_view(step, false);
        FinishedStep *finished = task->finished_steps[task->n_finished_steps++] = ARENA_NEW(arena, FinishedStep, 1);
        finished_step__init(finished);
        finished->info = message_copy_in(arena, view);
        finished->info->exit_status = step_exit_status(step);
        finished->persistent = step->record->scopes->step_persistent;
    }
}

static void start_elements(Cursor *cursor)
{
    const JslJob *job = cursor->execution->job;
    const JslElement *first = cursor_element(cursor);
    if (!cursor->record->element && job->elements->len)
        first = job->elements->pdata[0];
    if (first && !first->parent && first->kind != JSL_DECISION)
        cursor_go_to(cursor, first);
    else
        cursor_fail(cursor, job->line,
                    "the job cannot start at \"%s\", which is not one of its own steps, flows or splits",
                    first ? first->id : cursor->record->element);
}

static void after_call(Cursor *cursor, const Report *report)
{
    CursorRecord *record = cursor->record;
    bool failed = report && report->error, stopped = report && report->state == REPORT__STATE__STOPPED;
    if (failed && record->ending != ENDING(FAIL))
        SET_MESSAGE(record->error, report->error);
    if (record->phase == PHASE(AFTER_JOB)) {
        if (failed || (stopped && record->ending < ENDING(STOP)))
            record->ending = failed ? ENDING(FAIL) : ENDING(STOP);
        cursor_enter(cursor, PHASE(SWEEPING));
    } else if (failed || stopped) {
        cursor_finish(cursor, failed ? ENDING(FAIL) : ENDING(STOP));
    } else if (record->phase == PHASE(BEFORE_JOB)) {
        start_elements(cursor);
    } else if (report && report->result) {
        set_string(&record->exit_status, report->result);
        set_string(&record->scopes->job_exit_status, report->result);
        cursor_enter(cursor, PHASE(LEAVING));
    } else {
        cursor_finish(cursor, ENDING(STOP));
    }
}

static void end_call(Work *work, Report *report)
{
    Cursor *cursor = work->owner;
    if (report->state == REPORT__STATE__LOST && work_retry(work, &cursor->execution->resident_lane))
        return;
    if (report->scopes)
        cursor_take_job_scope(cursor, report->scopes);
    after_call(cursor, report);
}

void job_call(Cursor *cursor)
{
    static const WorkType type = {.describe = describe_call, .end = end_call};
    Execution *execution = cursor->execution;
    if (cursor->work.lane)
        return;
    cursor->work.type = &type;
    if (!execution->record->forced && (cursor->record->phase == PHASE(DECIDING) || execution->job->listeners->len))
        work_submit(&cursor->work, &execution->resident_lane, TASK__KIND__CALL);
    else
        after_call(cursor, NULL);
}
