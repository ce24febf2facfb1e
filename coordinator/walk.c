#include "coordinator/walk.h"

#include "common/collections.h"
#include "common/mask.h"
#include "coordinator/lifecycle.h"
#include "coordinator/persistent.h"
#include "coordinator/step.h"

#define PHASE(name) CURSOR_RECORD__PHASE__##name
#define ENDING(name) CURSOR_RECORD__ENDING__##name

static void advance(void *data);

static Cursor *cursor_of(const Execution *execution, const char *flow)
{
    return g_hash_table_lookup(execution->cursors, flow);
}

static const JslElement *element_named(const Execution *execution, const char *id)
{
    return id ? g_hash_table_lookup(execution->job->by_id, id) : NULL;
}

static const JslElement *current(const Cursor *cursor)
{
    return element_named(cursor->execution, cursor->record->element);
}

static void enter(Cursor *cursor, CursorRecord__Phase phase)
{
    cursor->record->phase = phase;
    core_save(cursor->execution->core, cursor->record);
    core_later(cursor->execution->core, advance, cursor);
}

static void go_to(Cursor *cursor, const JslElement *element)
{
    set_string(&cursor->record->element, element->id);
    enter(cursor, PHASE(ARRIVING));
}

/* The cursor of the split that a flow's cursor belongs to. */
static Cursor *parent_of(const Cursor *cursor)
{
    const JslElement *flow = element_named(cursor->execution, cursor->record->flow)->parent->parent;
    while (flow && !(flow->parent && flow->parent->kind == JSL_SPLIT))
        flow = flow->parent;
    return cursor_of(cursor->execution, flow ? flow->id : "");
}

static void finish(Cursor *cursor, CursorRecord__Ending ending)
{
    cursor->record->ending = ending;
    bool root = !*cursor->record->flow;
    enter(cursor, root ? PHASE(AFTER_JOB) : PHASE(ENDED));
    if (!root)
        core_later(cursor->execution->core, advance, parent_of(cursor));
}

G_GNUC_PRINTF(3, 4) static void fail_at(Cursor *cursor, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mask_field(&message, cursor->execution->inputs);
    message_replace((void **)&cursor->record->error,
                    fault_new("batch.job", "%s:%d: %s", cursor->execution->job->file, line, message));
    finish(cursor, ENDING(FAIL));
}

static void lend_persistent_data(Cursor *cursor)
{
    Binary shared = cursor->execution->record->job_persistent;
    set_binary(&cursor->record->scopes->job_persistent, shared.data, shared.len);
}

static void take_job_scope(Cursor *cursor, const Scopes *from)
{
    Execution *execution = cursor->execution;
    Scopes *scopes = cursor->record->scopes;
    set_string(&scopes->job_exit_status, from->job_exit_status);
    set_binary(&scopes->job_transient, from->job_transient.data, from->job_transient.len);
    if (persistent_merge(&execution->record->job_persistent, scopes->job_persistent, from->job_persistent))
        core_save(execution->core, execution->record);
}

static void leave_step(Cursor *cursor, const Step *step)
{
    CursorRecord *record = cursor->record;
    const StepInfo *info = step->record->info;
    record->n_last_steps = 0;
    APPEND(record, last_steps, info->step_execution_id);
    set_string(&record->exit_status, step_exit_status(step));
    SET_MESSAGE(record->error, info->batch_status == STATUS__FAILED ? info->error : NULL);
    if (record->error && execution_is_stopping(cursor->execution))
        finish(cursor, ENDING(FAIL));
    else
        enter(cursor, PHASE(LEAVING));
}

void walk_step_ended(Step *step)
{
    Cursor *cursor = cursor_of(step->execution, step->record->flow);
    take_job_scope(cursor, step->record->scopes);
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
        finish(cursor, ENDING(FAIL));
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
        fail_at(cursor, element->line, "step \"%s\" has used up its start-limit of %" G_GINT64_FORMAT, element->id,
                settings.start_limit);
    } else {
        lend_persistent_data(cursor);
        enter(cursor, PHASE(IN_STEP));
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
    const JslElement *element = current(cursor);
    g_clear_pointer(&cursor->record->error, message_free);
    if (execution_is_stopping(execution)) {
        finish(cursor, ENDING(STOP));
    } else if (!g_hash_table_add(execution->visited, (void *)element)) {
        fail_at(cursor, element->line, "the job comes to \"%s\" a second time, and may not loop", element->id);
    } else if (element->kind == JSL_STEP) {
        arrive_at_step(cursor, element);
    } else if (element->kind == JSL_DECISION) {
        enter(cursor, PHASE(DECIDING));
    } else if (element->kind == JSL_SPLIT) {
        FOR_EACH (const JslElement, flow, element->children)
            go_to(add_cursor(execution, flow->id), flow);
        enter(cursor, PHASE(IN_SPLIT));
    } else if (element->children->len) {
        go_to(cursor, element->children->pdata[0]);
    } else {
        fail_at(cursor, element->line, "flow \"%s\" is empty", element->id);
    }
}

static void pass_up(Cursor *cursor, const char *exit_status)
{
    set_string(&cursor->record->passed_up, exit_status);
    if (exit_status)
        set_string(&cursor->record->scopes->job_exit_status, exit_status);
}

static void join(Cursor *cursor)
{
    CursorRecord *record = cursor->record;
    const GPtrArray *flows = current(cursor)->children;
    const CursorRecord *winner = NULL;
    FOR_EACH (const JslElement, flow, flows) {
        const CursorRecord *child = cursor_of(cursor->execution, flow->id)->record;
        if (child->phase != PHASE(ENDED))
            return;
        if (child->ending > (winner ? winner->ending : ENDING(RAN_OUT)))
            winner = child;
    }
    if (winner) {
        pass_up(cursor, winner->passed_up);
        set_string(&record->restart_at, winner->restart_at);
        SET_MESSAGE(record->error, winner->error);
        finish(cursor, winner->ending);
        return;
    }
    record->n_last_steps = 0;
    FOR_EACH (const JslElement, flow, flows) {
        const CursorRecord *child = cursor_of(cursor->execution, flow->id)->record;
        for (size_t i = 0; i < child->n_last_steps; i++)
            APPEND(record, last_steps, child->last_steps[i]);
    }
    set_string(&record->exit_status, status_name(STATUS__COMPLETED));
    enter(cursor, PHASE(LEAVING));
}

static void continue_at(Cursor *cursor, const JslElement *from, const char *id, int line)
{
    const JslElement *target = element_named(cursor->execution, id);
    if (target && target->parent == from->parent && !(from->parent && from->parent->kind == JSL_SPLIT))
        go_to(cursor, target);
    else
        fail_at(cursor, line, "\"%s\" continues at \"%s\", which is not beside it in the job", from->id, id ? id : "");
}

static void follow(Cursor *cursor, const JslElement *element, const JslTransition *transition, const JslScope *scope)
{
    CursorRecord *record = cursor->record;
    if (transition->kind == JSL_NEXT) {
        g_autofree char *to = jsl_resolve_text(scope, transition->to);
        continue_at(cursor, element, to, transition->line);
        return;
    }
    g_autofree char *exit_status = jsl_resolve_text(scope, transition->exit_status);
    pass_up(cursor, exit_status || element->kind != JSL_DECISION ? exit_status : record->exit_status);
    if (transition->kind == JSL_STOP)
        record->restart_at = jsl_resolve_text(scope, transition->restart);
    if (transition->kind != JSL_FAIL)
        finish(cursor, transition->kind == JSL_STOP ? ENDING(STOP) : ENDING(END));
    else if (record->error)
        finish(cursor, ENDING(FAIL));
    else
        fail_at(cursor, transition->line, "\"%s\" ended with the exit status \"%s\", on which the job fails",
                element->id, record->exit_status);
}

static void leave(Cursor *cursor)
{
    CursorRecord *record = cursor->record;
    const JslElement *element = current(cursor);
    if (execution_is_stopping(cursor->execution)) {
        finish(cursor, ENDING(STOP));
        return;
    }
    g_autoptr(JslScope) outer = execution_scope(cursor->execution);
    g_autoptr(JslScope) inner =
        jsl_scope_enter(outer, element->decider ? element->decider->properties : element->properties);
    FOR_EACH (const JslTransition, transition, element->transitions) {
        g_autoptr(JslResolved) on = jsl_resolve(inner, transition->on);
        if (jsl_pattern_matches(on->text, record->exit_status)) {
            follow(cursor, element, transition, inner);
            return;
        }
    }
    g_autofree char *next = jsl_resolve_text(outer, element->next);
    if (record->error) {
        finish(cursor, ENDING(FAIL));
    } else if (next) {
        continue_at(cursor, element, next, element->next.line);
    } else if (!element->parent || g_str_equal(element->id, record->flow)) {
        finish(cursor, ENDING(RAN_OUT));
    } else {
        set_string(&record->element, element->parent->id);
        enter(cursor, PHASE(LEAVING));
    }
}

static void describe_call(Work *work, Task *task, Arena *arena)
{
    Cursor *cursor = work->owner;
    CursorRecord *record = cursor->record;
    lend_persistent_data(cursor);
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
    const JslElement *first = current(cursor);
    if (!cursor->record->element && job->elements->len)
        first = job->elements->pdata[0];
    if (first && !first->parent && first->kind != JSL_DECISION)
        go_to(cursor, first);
    else
        fail_at(cursor, job->line, "the job cannot start at \"%s\", which is not one of its own steps, flows or splits",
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
        enter(cursor, PHASE(SWEEPING));
    } else if (failed || stopped) {
        finish(cursor, failed ? ENDING(FAIL) : ENDING(STOP));
    } else if (record->phase == PHASE(BEFORE_JOB)) {
        start_elements(cursor);
    } else if (report && report->result) {
        set_string(&record->exit_status, report->result);
        set_string(&record->scopes->job_exit_status, report->result);
        enter(cursor, PHASE(LEAVING));
    } else {
        finish(cursor, ENDING(STOP));
    }
}

static void end_call(Work *work, Report *report)
{
    Cursor *cursor = work->owner;
    if (report->state == REPORT__STATE__LOST && work_retry(work, &cursor->execution->resident_lane))
        return;
    if (report->scopes)
        take_job_scope(cursor, report->scopes);
    after_call(cursor, report);
}

static void call(Cursor *cursor)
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

/* Safe to call at any time: it does whatever the cursor's phase leaves to be done. */
static void advance(void *data)
{
    Cursor *cursor = data;
    switch (cursor->record->phase) {
    case PHASE(BEFORE_JOB):
    case PHASE(DECIDING):
    case PHASE(AFTER_JOB):
        call(cursor);
        break;
    case PHASE(ARRIVING):
        arrive(cursor);
        break;
    case PHASE(IN_SPLIT):
        join(cursor);
        break;
    case PHASE(LEAVING):
        leave(cursor);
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
    enter(cursor_of(execution, ""), PHASE(BEFORE_JOB));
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
        advance(cursor);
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
