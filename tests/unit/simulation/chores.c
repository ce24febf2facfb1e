/* An executor's tasks other than runs, as worker/executor/call.c, split.c and settle.c have them. */
#include "tests/unit/simulation/attempt.h"
#include "tests/unit/simulation/promises.h"

/* The state of an analyzer, which is lost with its executor. */
typedef struct {
    uint64_t step_execution_id, notes, total;
} Analyzer;

static Plan *plan_of(const StepModel *step)
{
    Plan *plan = message_new(&plan__descriptor);
    for (uint32_t i = 0; i < step->partitions; i++) {
        APPEND(plan, shares, message_new(&share__descriptor));
        plan->shares[i]->partition = i;
    }
    plan->threads = step->division == BY_MAPPER ? step->threads : 0;
    plan->override = step->overrides;
    return plan;
}

void perform_call(Attempt *attempt)
{
    const Task *task = attempt->task;
    Report *report = attempt->report;
    if (!executor_raises(attempt) && g_str_equal(task->method, "mapPartitions"))
        report->plan = plan_of(attempt->step);
    if (!report->error && g_str_equal(task->method, "decide"))
        report->result = g_strdup(task->n_finished_steps ? "ONWARD" : "ASTRAY");
    SET_MESSAGE(report->scopes, task->scopes);
    executor_then(attempt, LEASE / 20, executor_end);
}

static Analyzer *analyzer_for(const Attempt *attempt)
{
    uint64_t id = attempt->task->step->step_execution_id;
    FOR_EACH (Analyzer, analyzer, attempt->worker->analyzers)
        if (analyzer->step_execution_id == id)
            return analyzer;
    Analyzer *analyzer = WORLD_NEW(Analyzer);
    analyzer->step_execution_id = id;
    g_ptr_array_add(attempt->worker->analyzers, analyzer);
    return analyzer;
}

/* It keeps its total in the step's persistent data, and starts from nothing when the step starts afresh. */
void perform_analyze(Attempt *attempt)
{
    const Task *task = attempt->task;
    Report *report = attempt->report;
    Analyzer *analyzer = analyzer_for(attempt);
    if (task->first_note == 0) {
        Tally earlier = tally_of(task->scopes->step_persistent);
        analyzer->total = earlier.tag == task->generation ? earlier.count : 0;
    } else if (task->first_note != analyzer->notes) {
        report->state = REPORT__STATE__LOST;
        report->error = fault_new("batch.lost", "the analyzer's executor was lost");
        executor_end(attempt);
        return;
    }
    for (size_t i = 0; i < task->n_notes; i++)
        analyzer->total += g_strcmp0(task->notes[i]->batch_status, "COMPLETED") == 0
                               ? COMPLETION_WEIGHT
                               : tally_of(task->notes[i]->data).count;
    analyzer->notes = task->first_note + task->n_notes;
    SET_MESSAGE(report->scopes, task->scopes);
    set_tally(&report->scopes->step_persistent, (Tally){analyzer->total, task->generation});
    executor_raises(attempt);
    executor_then(attempt, LEASE / 20, executor_end);
}

void perform_split(Attempt *attempt)
{
    if (!executor_raises(attempt))
        attempt->report->plan = plan_of(attempt->step);
    executor_then(attempt, attempt->step->pace, executor_end);
}

void perform_seal(Attempt *attempt)
{
    const Task *task = attempt->task;
    Plan *sealed = attempt->report->plan = message_new(&plan__descriptor);
    for (size_t i = 0; i < task->n_shares; i++) {
        if (task->shares[i]->completed)
            continue;
        Share *found = message_new(&share__descriptor);
        found->partition = task->shares[i]->partition;
        Piece *piece = &attempt->target->pieces[found->partition];
        piece->claimant = task->attempt;
        found->checkpoint = message_copy(piece->row);
        APPEND(sealed, shares, found);
    }
    g_ptr_array_set_size(attempt->target->joins, 0);
    executor_then(attempt, LEASE / 20, executor_end);
}

static void rename_join(Attempt *attempt)
{
    if (g_ptr_array_remove(attempt->target->joins, attempt)) {
        trace("%s publishes %s", attempt->worker->client.process.name, attempt->step->id);
        promises_check_open(attempt);
        attempt->target->published = true;
    } else {
        attempt->report->error = fault_new("batch.io", "the temporary file is gone");
    }
    executor_then(attempt, LEASE / 50, executor_end);
}

static void sync_join(Attempt *attempt)
{
    executor_then(attempt, attempt->step->pace, rename_join);
}

void perform_publish(Attempt *attempt)
{
    const Task *task = attempt->task;
    Report *report = attempt->report;
    PROMISE(task->n_shares == attempt->step->partitions, "a file is to be published with a partition missing");
    for (uint32_t i = 0; i < task->n_shares; i++) {
        const Checkpoint *checkpoint = task->shares[i]->checkpoint;
        PROMISE(checkpoint && tally_of(checkpoint->reader).count == attempt->step->items,
                "a file is to be published half written");
        if (tally_of(checkpoint->reader).tag != attempt->target->pieces[i].wipes)
            APPEND(report, damaged, i);
    }
    if (report->n_damaged)
        report->error = fault_new(DAMAGE_ERROR, "a segment is damaged");
    if (executor_raises(attempt)) {
        executor_end(attempt);
        return;
    }
    g_ptr_array_add(attempt->target->joins, attempt);
    executor_ask(attempt, sync_join);
}

void perform_discard(Attempt *attempt)
{
    promises_check_discard(attempt);
    /* All generations stage under one key, so one that was given up and wakes late can hit a later run. */
    FOR_EACH (Target, target, goal_of(attempt->task->inputs)->targets) {
        if (target->step != attempt->step)
            continue;
        target->staged = false;
        target->damaged |= target != attempt->target;
        g_ptr_array_set_size(target->joins, 0);
        for (size_t i = 0; i < MOST_PARTITIONS; i++)
            target->pieces[i].wipes++;
    }
    executor_then(attempt, LEASE / 20, executor_end);
}
