/* The promises about what workers do to the world, and what operators are told. */
#include "tests/unit/simulation/promises.h"
#include "tests/unit/simulation/storage.h"

#define NOT_SEALED "could not shut out"
#define NOT_DISCARDED "could not remove"

static bool is_same_call(const Task *a, const Task *b)
{
    return a->kind == TASK__KIND__CALL && b->kind == TASK__KIND__CALL && a->execution_id == b->execution_id &&
           g_strcmp0(a->element, b->element) == 0 && g_str_equal(a->method, b->method) &&
           a->rolled_back == b->rolled_back;
}

void promises_note_recorded(const Task *task)
{
    g_ptr_array_add(goal_of(task->inputs)->recorded, (void *)task);
}

void promises_check_task(const Task *task, const StepModel *step, const WorkerModel *worker)
{
    FOR_EACH (const Task, recorded, goal_of(task->inputs)->recorded)
        PROMISE(!is_same_call(recorded, task), "%s is called again after it had finished", task->method);
    if (task->kind == TASK__KIND__CALL)
        g_ptr_array_add(goal_of(task->inputs)->calls, (void *)task);
    bool job_scoped = task->kind == TASK__KIND__CALL || task->kind == TASK__KIND__ANALYZE;
    bool chore = task->kind == TASK__KIND__SEAL || task->kind == TASK__KIND__DISCARD;
    PROMISE(job_scoped ? worker->resident : (worker->slots || chore) && (worker->labelled || !step->labelled),
            "%s is given a task that it is not fit for", worker->name);
    PROMISE(!step || step->reached, "the job strays to %s", task->element);
}

bool promises_was_called(const StepRecord *step, const char *method)
{
    FOR_EACH (const Task, task, goal_of(storage_history(step->execution_id)->launch->inputs)->calls)
        if (task->step && task->step->step_execution_id == step->info->step_execution_id &&
            g_str_equal(task->method, method))
            return true;
    return false;
}

bool promises_attempt_stands(const Attempt *attempt)
{
    const Task *task = attempt->task;
    const StepRecord *step = storage_step(task->execution_id, task->step->step_execution_id);
    if (task->kind != TASK__KIND__RUN)
        return step && step->posting->attempt == task->attempt;
    const PartitionRecord *record =
        storage_partition(task->execution_id, task->step->step_execution_id, task->shares[0]->partition);
    return record && record->posting->attempt == task->attempt;
}

static const StepRecord *step_of(const Attempt *attempt)
{
    const StepRecord *record = storage_step(attempt->task->execution_id, attempt->task->step->step_execution_id);
    PROMISE(record, "%s has an effect before it is saved", attempt->step->id);
    return record;
}

void promises_check_open(const Attempt *attempt)
{
    uint64_t id = attempt->task->execution_id;
    PROMISE(status_is_running(step_of(attempt)->info->batch_status) || storage_has_logged(id, NOT_SEALED) ||
                (attempt->task->kind == TASK__KIND__PUBLISH && storage_has_logged(id, NOT_DISCARDED)),
            "the target of %s changes after the step has ended", attempt->step->id);
}

void promises_check_write(Attempt *attempt, const Piece *piece, uint64_t item)
{
    const StepModel *step = attempt->step;
    const StepRecord *record = step_of(attempt);
    if (step->body == TRANSACTIONAL_WRITER) {
        promises_check_open(attempt);
        PROMISE(!piece->writes[item], "an item of %s is committed twice", step->id);
        PROMISE(!step->local_target || g_strcmp0(record->host, attempt->worker->model.host) == 0,
                "the target of %s is opened from another host", step->id);
        return;
    }
    PROMISE(step->idempotent || piece->written_in[item] != record->info->step_execution_id,
            "%s does the same work twice, unasked", step->id);
    if (promises_attempt_stands(attempt))
        PROMISE(item + 1 == step->items || !piece->writes[item + 1], "%s writes more than one chunk again", step->id);
    else
        PROMISE(++attempt->stray_writes == 1, "an attempt at %s goes on writing after it was given up", step->id);
}

/* Whether nothing can restart the instance any more, or nothing will once its sweep is over. */
static bool is_over(const Goal *goal)
{
    bool over = false;
    FOR_EACH (const History, history, storage_histories()) {
        for (size_t i = 0; goal_of(history->launch->inputs) == goal && i < history->n_cursors; i++) {
            const CursorRecord *cursor = history->cursors[i];
            if (!*cursor->flow)
                over =
                    history->execution->info->batch_status == STATUS__ABANDONED ||
                    (cursor->phase >= CURSOR_RECORD__PHASE__SWEEPING && cursor->ending < CURSOR_RECORD__ENDING__STOP);
        }
    }
    return over;
}

void promises_check_discard(const Attempt *attempt)
{
    PROMISE(attempt->target->published || is_over(goal_of(attempt->task->inputs)),
            "segments of %s are discarded while still needed", attempt->step->id);
}

void promises_check_response(const Response *response)
{
    PROMISE(response->outcome != RESPONSE__OUTCOME__INVALID, "a request is invalid: %s", response->message);
    const ExecutionInfo *told = response->execution;
    if (!told)
        return;
    const History *history = storage_history(told->execution_id);
    PROMISE(history, "an operator is told of an execution that is not saved");
    Status saved = history->execution->info->batch_status;
    PROMISE(status_is_running(told->batch_status) ? saved >= told->batch_status
                                                  : saved == told->batch_status || saved == STATUS__ABANDONED,
            "an operator is told that execution " ID " is %s, but it is saved as %s", told->execution_id,
            status_name(told->batch_status), status_name(saved));
}

void promises_check_leftovers(void)
{
    FOR_EACH (const History, history, storage_histories()) {
        const ExecutionInfo *info = history->execution->info;
        if (info->batch_status != STATUS__COMPLETED || storage_has_logged(info->execution_id, NOT_DISCARDED))
            continue;
        FOR_EACH (const Target, target, goal_of(history->launch->inputs)->targets)
            PROMISE(!target->staged, "the job has completed, and left segments of %s behind", target->step->id);
    }
}
