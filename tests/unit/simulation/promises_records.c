/* The promises about what the repository holds. */
#include "tests/unit/simulation/promises.h"
#include "tests/unit/simulation/storage.h"

enum { LOSSES_THAT_FAIL = 3, BLOWS_THAT_FAIL = 6, LONGEST_STOP = 20 * LEASE };

typedef struct {
    Blow kind;
    Millis felt_until;
} Dealt;

static GPtrArray *blows, *stops;
static bool shut_down;

void promises_begin(void)
{
    blows = world_list();
    stops = world_list();
    shut_down = false;
}

void promises_note_blow(Blow blow, Millis length)
{
    Dealt *dealt = WORLD_NEW(Dealt);
    *dealt = (Dealt){blow, world.now + length + (Millis)2 * LEASE};
    g_ptr_array_add(blows, dealt);
}

void promises_note_request(const Request *request)
{
    shut_down |= request->verb == REQUEST__VERB__SHUT_DOWN;
    if (request->verb == REQUEST__VERB__STOP)
        g_ptr_array_add(stops, GSIZE_TO_POINTER(request->execution_id));
}

static bool was_asked_to_stop(uint64_t execution_id)
{
    return shut_down || g_ptr_array_find(stops, GSIZE_TO_POINTER(execution_id), NULL);
}

static unsigned count_blows(Blow least, Millis since)
{
    unsigned count = 0;
    FOR_EACH (const Dealt, dealt, blows)
        count += dealt->kind >= least && dealt->felt_until >= since;
    return count;
}

static bool may_have_given_up(Millis since)
{
    return count_blows(BLOW_TO_A_CALL, since) >= LOSSES_THAT_FAIL ||
           count_blows(BLOW_TO_A_LETTER, since) >= BLOWS_THAT_FAIL;
}

static Goal *goal_in(const History *history)
{
    return goal_of(history->launch->inputs);
}

static const StepModel *model_of(const StepRecord *record)
{
    return job_step(goal_in(storage_history(record->execution_id))->job, record->info->step_name);
}

static bool is_a(const void *record, const ProtobufCMessageDescriptor *type)
{
    return ((const ProtobufCMessage *)record)->descriptor == type;
}

static void check_status_change(Status was, Status is)
{
    PROMISE(status_is_running(was) ? is >= was : is == was || is == STATUS__ABANDONED, "a status goes from %s to %s",
            status_name(was), status_name(is));
}

void promises_check_change(const void *record)
{
    if (is_a(record, &execution_record__descriptor)) {
        const ExecutionInfo *info = ((const ExecutionRecord *)record)->info;
        const History *history = storage_history(info->execution_id);
        if (history && history->execution)
            check_status_change(history->execution->info->batch_status, info->batch_status);
    } else if (is_a(record, &step_record__descriptor)) {
        const StepRecord *step = record, *was = storage_step(step->execution_id, step->info->step_execution_id);
        if (was)
            check_status_change(was->info->batch_status, step->info->batch_status);
    }
}

/* What all the executions of a step, in one generation, have to show. */
typedef struct {
    uint64_t written;
    bool recomputed;
    unsigned completions;
} Account;

static Account account_for(const Goal *goal, const StepRecord *record)
{
    Account account = {0};
    FOR_EACH (const History, history, storage_histories()) {
        for (size_t i = 0; goal_in(history) == goal && i < history->n_steps; i++) {
            const StepRecord *step = history->steps[i];
            if (!g_str_equal(step->info->step_name, record->info->step_name) || step->generation != record->generation)
                continue;
            account.completions += step->info->batch_status == STATUS__COMPLETED;
            account.recomputed |= step->recomputations && account.written;
            const PartitionRecord *partition = NULL;
            for (uint32_t n = 0; (partition = storage_partition(step->execution_id, step->info->step_execution_id, n));
                 n++) {
                account.written += partition->info->metrics->write_count;
            }
        }
    }
    return account;
}

static void check_completed_step(const StepRecord *record)
{
    Goal *goal = goal_in(storage_history(record->execution_id));
    const StepModel *step = model_of(record);
    const Target *target = target_of(goal, step, record->generation);
    unsigned items = step->partitions * step->items;
    for (unsigned i = 0; i < items; i++)
        PROMISE(step->body == STAGED_WRITER ? target->published
                                            : target->pieces[i / step->items].writes[i % step->items] > 0,
                "%s has completed with an item missing", step->id);
    Account account = account_for(goal, record);
    PROMISE(account.completions == 1, "%s has completed twice", step->id);
    PROMISE(step->body == BATCHLET || account.written >= items, "%s counts " ID " of its %u items", step->id,
            account.written, items);
    /* What one execution computes again has been counted by the earlier one too. */
    PROMISE(account.written <= items || account.recomputed, "%s counts " ID " items, and has only %u", step->id,
            account.written, items);
    uint64_t total = tally_of(record->scopes->step_persistent).count;
    PROMISE(!step->analyzer || total == items + step->partitions * COMPLETION_WEIGHT,
            "the analyzer of %s adds up " ID ", for %u partitions and %u items", step->id, total, step->partitions,
            items);
}

static bool has_completed(const Goal *goal, const StepModel *step)
{
    Status status = STATUS__STARTING;
    FOR_EACH (const History, history, storage_histories())
        for (size_t i = 0; goal_in(history) == goal && i < history->n_steps; i++)
            if (g_str_equal(history->steps[i]->info->step_name, step->id))
                status = history->steps[i]->info->batch_status;
    return status == STATUS__COMPLETED;
}

/* `step` is NULL for the job's own error. */
static bool has_cause(const History *history, const StepRecord *record, const Fault *error)
{
    const StepModel *step = record ? model_of(record) : NULL;
    Millis since = history->execution->info->create_time;
    if (g_str_equal(error->error_class, "batch.lost")) {
        if (history->execution->interruption)
            return world.local && cluster.coordinators->len > 1;
        if (strstr(error->message, "not run again unasked"))
            return step && step_is_unsafe(step) && count_blows(BLOW_TO_A_WORKER, since);
        if (strstr(error->message, "gave up waiting"))
            return step && step->local_target && count_blows(LONG_ABSENCE, since);
        return may_have_given_up(since);
    }
    if (step && g_str_equal(error->error_class, "batch.timeout"))
        return step->timed && history->launch->inputs->n_parameters > 1;
    if (step && g_str_equal(error->error_class, DAMAGE_ERROR))
        return target_of(goal_in(history), step, record->generation)->damaged;
    if (step && strstr(error->message, "is being written by"))
        return step->shared_file;
    return g_str_equal(error->error_class, ARTIFACT_ERROR);
}

/* Only force, or a call that could not be made, may leave an artifact without its last word. */
static void check_calls(const StepRecord *record)
{
    const StepModel *step = model_of(record);
    bool completed = record->info->batch_status == STATUS__COMPLETED;
    if (step->division == UNDIVIDED || record->forced || (!completed && may_have_given_up(record->info->start_time)))
        return;
    PROMISE(!step->listener || (promises_was_called(record, "beforeStep") && promises_was_called(record, "afterStep")),
            "a listener of %s is left out", step->id);
    bool began = promises_was_called(record, "beginPartitionedStep");
    PROMISE(began == promises_was_called(record, "afterPartitionedStepCompletion") &&
                (!completed ||
                 (began == step->reducer && began == promises_was_called(record, "beforePartitionedStepCompletion"))),
            "the reducer of %s is left out", step->id);
}

static void check_ended_step(const StepRecord *record)
{
    if (record->skipped)
        return;
    check_calls(record);
    const History *history = storage_history(record->execution_id);
    const StepInfo *info = record->info;
    if (info->batch_status == STATUS__COMPLETED)
        check_completed_step(record);
    else if (info->batch_status == STATUS__FAILED)
        PROMISE(info->error && has_cause(history, record, info->error), "%s has failed with too little cause: %s",
                info->step_name, info->error ? info->error->message : "none");
    else
        PROMISE(was_asked_to_stop(record->execution_id), "%s has stopped unasked", info->step_name);
}

static void check_ended_execution(const History *history)
{
    const ExecutionInfo *info = history->execution->info;
    const Goal *goal = goal_in(history);
    bool step_failed = false;
    for (size_t i = 0; i < history->n_steps; i++) {
        PROMISE(!status_is_running(history->steps[i]->info->batch_status), "a step outlives its execution");
        step_failed |= history->steps[i]->info->batch_status == STATUS__FAILED;
    }
    for (size_t i = 0; i < history->n_partitions; i++)
        PROMISE(!status_is_running(history->partitions[i]->info->batch_status), "a partition outlives its execution");
    if (info->batch_status == STATUS__COMPLETED) {
        FOR_EACH (const StepModel, step, goal->job->steps)
            PROMISE(has_completed(goal, step) == step->reached, "the job has completed without %s", step->id);
    } else if (info->batch_status == STATUS__FAILED) {
        PROMISE(info->error && (step_failed || has_cause(history, NULL, info->error)),
                "execution " ID " has failed with too little cause: %s", info->execution_id,
                info->error ? info->error->message : "none");
    } else if (info->batch_status == STATUS__STOPPED) {
        PROMISE(goal->job->stops_itself || was_asked_to_stop(info->execution_id),
                "execution " ID " has stopped unasked", info->execution_id);
    }
}

static void check_launch(const LaunchRecord *launch)
{
    const History *previous = NULL;
    FOR_EACH (const History, history, storage_histories()) {
        if (history->launch->execution_id >= launch->execution_id || goal_in(history) != goal_of(launch->inputs))
            continue;
        PROMISE(history->launch->request_id != launch->request_id, "one request has launched two executions");
        PROMISE(history->launch->instance_id == launch->instance_id, "the same parameters have made two instances");
        previous = history;
    }
    Status status = previous ? previous->execution->info->batch_status : STATUS__FAILED;
    PROMISE(status == STATUS__FAILED || status == STATUS__STOPPED, "an instance that is %s is launched again",
            status_name(status));
}

void promises_check_saved(const void *record)
{
    const StepRecord *step = record;
    const ExecutionRecord *execution = record;
    if (is_a(record, &launch_record__descriptor))
        check_launch(record);
    else if (is_a(record, &step_record__descriptor) && !status_is_running(step->info->batch_status))
        check_ended_step(step);
    else if (is_a(record, &execution_record__descriptor) && !status_is_running(execution->info->batch_status))
        check_ended_execution(storage_history(execution->info->execution_id));
}

/* What has been given up may still be running, and holds no place. */
static bool holds_a_slot(const Attempt *attempt)
{
    Task__Kind kind = attempt->task->kind;
    return (kind == TASK__KIND__RUN || kind == TASK__KIND__SPLIT || kind == TASK__KIND__PUBLISH) &&
           !attempt->executor.dead && promises_attempt_stands(attempt);
}

static void check_slots_and_threads(void)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    FOR_EACH (const Supervisor, worker, cluster.workers) {
        guint elsewhere = running->len;
        FOR_EACH (Attempt, attempt, worker->attempts)
            if (holds_a_slot(attempt))
                g_ptr_array_add(running, attempt);
        PROMISE(running->len - elsewhere <= worker->model.slots, "%s runs more than it has slots", worker->model.name);
    }
    FOR_EACH (const Attempt, attempt, running) {
        unsigned alike = 0;
        FOR_EACH (const Attempt, other, running)
            alike += other->task->step->step_execution_id == attempt->task->step->step_execution_id;
        PROMISE(alike <= attempt->step->threads, "%s runs more partitions than its threads", attempt->step->id);
    }
}

/* `files` has the steps that hold a path which all instances share. */
static void check_shared_file(const History *history, const StepRecord *record, GPtrArray *files)
{
    const StepModel *step = model_of(record);
    bool confirmed = false;
    for (size_t i = 0; i < history->n_partitions; i++) {
        const PartitionRecord *partition = history->partitions[i];
        confirmed |= partition->step_execution_id == record->info->step_execution_id && partition->posting->attempt &&
                     partition->posting->confirmed;
    }
    if (step->shared_file &&
        (confirmed || (record->phase == STEP_RECORD__PHASE__PUBLISH && record->posting->attempt))) {
        PROMISE(!g_ptr_array_find(files, step, NULL), "two executions of %s write one file", step->id);
        g_ptr_array_add(files, (void *)step);
    }
}

void promises_check_stops(void)
{
    FOR_EACH (const History, history, storage_histories()) {
        const ExecutionInfo *info = history->execution->info;
        PROMISE(info->batch_status != STATUS__STOPPING || world.stormy ||
                    world.now - MAX(info->last_updated_time, world.calm_since) < LONGEST_STOP,
                "execution " ID " is still stopping", info->execution_id);
    }
}

void promises_check_bounds(void)
{
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    FOR_EACH (History, history, storage_histories()) {
        Status status = history->execution->info->batch_status;
        if (status == STATUS__STARTED || status == STATUS__STOPPING)
            g_ptr_array_add(started, history);
    }
    FOR_EACH (const History, history, started) {
        const JobModel *job = goal_in(history)->job;
        unsigned alike = 0;
        FOR_EACH (const History, other, started)
            alike += goal_in(other)->job == job;
        PROMISE(!job->concurrency || alike <= job->concurrency, "%s runs past its batch.concurrency", job->id);
        for (size_t i = 0; i < history->n_steps; i++)
            check_shared_file(history, history->steps[i], files);
    }
    check_slots_and_threads();
}
