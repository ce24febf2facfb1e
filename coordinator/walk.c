#include "coordinator/walk.h"

#include "common/collections.h"
#include "coordinator/cursor.h"
#include "coordinator/job_call.h"
#include "coordinator/lifecycle.h"
#include "coordinator/step.h"
#include "coordinator/transition.h"

static void leave_step(Cursor *cursor, const Step *step)
{
    CursorRecord *record = cursor->record;
    const StepInfo *info = step->record->info;
    record->n_last_steps = 0;
    APPEND(record, last_steps, info->step_execution_id);
    set_string(&record->exit_status, step_exit_status(step));
    SET_MESSAGE(record->error, info->batch_status == STATUS__FAILED ? info->error : NULL);
    if (record->error && execution_is_stopping(cursor->execution))
        cursor_finish(cursor, ENDING(FAIL));
    else
        cursor_enter(cursor, PHASE(LEAVING));
}

void walk_step_ended(Step *step)
{
    Cursor *cursor = cursor_of(step->execution, step->record->flow);
    cursor_take_job_scope(cursor, step->record->scopes);
    leave_step(cursor, step);
}

static bool is_listed(char **names, size_t count, const char *name)
{
    while (count--)
        if (g_str_equal(names[count], name))
            return true;
    return false;
}

static void arrive_at_step(Cursor *cursor, const JslElement *element)
{
    Execution *execution = cursor->execution;
    const ExecutionInfo *info = execution->record->info;
    g_autoptr(JslScope) scope = execution_scope(execution);
    g_auto(JslStepSettings) settings = {0};
    g_autoptr(GError) error = NULL;
    if (!jsl_step_settings(element, scope, &settings, &error)) {
        message_replace((void **)&cursor->record->error, fault_from_error(error));
        cursor_finish(cursor, ENDING(FAIL));
        return;
    }
    const Step *last = g_hash_table_lookup(execution->latest, element->id);
    bool completed = last && last->record->info->batch_status == STATUS__COMPLETED;
    bool rerun = is_listed(info->rerun_steps, info->n_rerun_steps, element->id);
    bool skip = is_listed(info->skipped_steps, info->n_skipped_steps, element->id);
    int64_t starts = 0;
    for (const Step *earlier = last; earlier; earlier = earlier->earlier)
        starts += !earlier->record->skipped;

    if (completed && !rerun && (skip || !settings.allow_start_if_complete)) {
        leave_step(cursor, last);
    } else if (skip) {
        leave_step(cursor, step_skip(execution, element));
    } else if (settings.start_limit && starts >= settings.start_limit && !rerun) {
        cursor_fail(cursor, element->line, "step \"%s\" has used up its start-limit of %" G_GINT64_FORMAT, element->id,
                    settings.start_limit);
    } else {
        cursor_lend_persistent_data(cursor);
        cursor_enter(cursor, PHASE(IN_STEP));
        step_start(cursor, element, &settings, rerun ? KEEP_NOTHING : completed ? KEEP_PERSISTENT_DATA : KEEP_ALL);
    }
}

static Cursor *add_cursor(Execution *execution, const char *flow)
{
    CursorRecord *record = message_new(&cursor_record__descriptor);
    record->execution_id = execution_id(execution);
    record->flow = g_strdup(flow);
    core_save(execution->core, record);
    return execution_add_cursor(execution, record);
}

static void arrive(Cursor *cursor)
{
    Execution *execution = cursor->execution;
    const JslElement *element = cursor_element(cursor);
    g_clear_pointer(&cursor->record->error, message_free);
    if (execution_is_stopping(execution)) {
        cursor_finish(cursor, ENDING(STOP));
    } else if (!g_hash_table_add(execution->visited, (void *)element)) {
        cursor_fail(cursor, element->line, "the job comes to \"%s\" a second time, and may not loop", element->id);
    } else if (element->kind == JSL_STEP) {
        arrive_at_step(cursor, element);
    } else if (element->kind == JSL_DECISION) {
        cursor_enter(cursor, PHASE(DECIDING));
    } else if (element->kind == JSL_SPLIT) {
        FOR_EACH (const JslElement, flow, element->children)
            cursor_go_to(add_cursor(execution, flow->id), flow);
        cursor_enter(cursor, PHASE(IN_SPLIT));
    } else if (element->children->len) {
        cursor_go_to(cursor, element->children->pdata[0]);
    } else {
        cursor_fail(cursor, element->line, "flow \"%s\" is empty", element->id);
    }
}

static void conclude(Execution *execution)
{
    static const Status statuses[] = {[ENDING(RAN_OUT)] = STATUS__COMPLETED,
                                      [ENDING(END)] = STATUS__COMPLETED,
                                      [ENDING(STOP)] = STATUS__STOPPED,
                                      [ENDING(FAIL)] = STATUS__FAILED};
    CursorRecord *root = cursor_of(execution, "")->record;
    ExecutionRecord *record = execution->record;
    Status status = statuses[root->ending];
    if (record->info->batch_status != STATUS__ABANDONED) {
        if (status == STATUS__STOPPED && record->interruption) {
            status = STATUS__FAILED;
            SET_MESSAGE(root->error, record->interruption);
        }
        SET_MESSAGE(record->info->error, status == STATUS__FAILED ? root->error : NULL);
        execution_show_exit_status(execution, &record->info->exit_status, root->scopes->job_exit_status);
        set_string(&record->restart_at, status == STATUS__STOPPED ? root->restart_at : NULL);
        root->phase = PHASE(ENDED);
        core_save(execution->core, root);
    }
    lifecycle_end(execution, status);
}

void walk_sweep(Execution *execution)
{
    FOR_EACH (Step, step, execution->steps)
        execution->sweeping += step_sweep(step);
    if (!execution->sweeping)
        conclude(execution);
}

void walk_step_swept(Step *step)
{
    if (--step->execution->sweeping == 0)
        conclude(step->execution);
}

void walk_advance(void *data)
{
    Cursor *cursor = data;
    switch (cursor->record->phase) {
    case PHASE(BEFORE_JOB):
    case PHASE(DECIDING):
    case PHASE(AFTER_JOB):
        job_call(cursor);
        break;
    case PHASE(ARRIVING):
        arrive(cursor);
        break;
    case PHASE(IN_SPLIT):
        transition_join(cursor);
        break;
    case PHASE(LEAVING):
        transition_leave(cursor);
        break;
    case PHASE(SWEEPING):
        if (cursor->record->ending >= ENDING(STOP) && cursor->execution->record->info->restartable)
            conclude(cursor->execution);
        else if (!cursor->execution->sweeping)
            walk_sweep(cursor->execution);
        break;
    default:
        break;
    }
}

void walk_prepare(Execution *execution, const char *first)
{
    g_hash_table_remove_all(execution->cursors);
    add_cursor(execution, "")->record->element = g_strdup(first);
}

void walk_begin(Execution *execution)
{
    cursor_enter(cursor_of(execution, ""), PHASE(BEFORE_JOB));
}

/* In document order, the job's own first. */
static GPtrArray *list_cursors(const Execution *execution)
{
    GPtrArray *cursors = g_ptr_array_new();
    g_ptr_array_add(cursors, cursor_of(execution, ""));
    FOR_EACH (const JslElement, element, execution->job->all_elements)
        if (cursor_of(execution, element->id))
            g_ptr_array_add(cursors, cursor_of(execution, element->id));
    return cursors;
}

void walk_resume(Execution *execution)
{
    FOR_EACH (Step, step, execution->steps) {
        if (step->record->execution_id != execution_id(execution))
            continue;
        g_hash_table_add(execution->visited, (void *)element_named(execution, step->record->info->step_name));
        if (step->record->phase != STEP_RECORD__PHASE__ENDED)
            step_resume(step);
    }
    g_autoptr(GPtrArray) cursors = list_cursors(execution);
    FOR_EACH (Cursor, cursor, cursors) {
        if (*cursor->record->flow)
            g_hash_table_add(execution->visited, element_named(execution, cursor->record->flow)->parent);
        walk_advance(cursor);
    }
}

void walk_stop(Execution *execution)
{
    const ExecutionRecord *record = execution->record;
    FOR_EACH (Step, step, execution->active)
        step_stop(step, record->forced, record->interruption);
    if (!record->forced)
        return;
    g_autoptr(GPtrArray) cursors = list_cursors(execution);
    FOR_EACH (Cursor, cursor, cursors)
        work_stop(&cursor->work, true);
}
