#include "coordinator/step.h"

#include "common/collections.h"
#include "coordinator/analysis.h"
#include "coordinator/declarations.h"
#include "coordinator/partition.h"
#include "coordinator/planning.h"
#include "coordinator/walk.h"

#define PHASE(name) STEP_RECORD__PHASE__##name

enum { MOST_RECOMPUTATIONS = 2, TIMEOUT_GRACE = 2000 };

static bool is_well(const Step *step)
{
    return step->record->outcome == STATUS__COMPLETED;
}

/* Users' job-scoped artifacts are called once for a partitioned step, and not at all after a forced stop. */
static bool makes_calls(const Step *step)
{
    return step->element->partition && !step->record->forced && !step->record->recomputations;
}

static bool has_listeners(const Step *step)
{
    return makes_calls(step) && step->element->listeners->len;
}

static bool has_reducer(const Step *step)
{
    return makes_calls(step) && step->element->partition->reducer && step->record->began;
}

static bool needs_mapper(const Step *step)
{
    return step->record->layout == STEP_RECORD__LAYOUT__PLANNED && step->element->partition->mapper && is_well(step);
}

static bool needs_split(const Step *step)
{
    return step->record->layout == STEP_RECORD__LAYOUT__AUTOMATIC && is_well(step);
}

static bool reducer_is_overridden(const Step *step)
{
    return has_reducer(step) && step->record->overridden;
}

static bool needs_seal(const Step *step)
{
    FOR_EACH (const Partition, partition, step->partitions)
        if (partition->record->unsealed)
            return true;
    return false;
}

static bool reducer_may_complete(const Step *step)
{
    return has_reducer(step) && is_well(step);
}

static bool reducer_must_roll_back(const Step *step)
{
    return has_reducer(step) && !is_well(step);
}

static bool has_files_to_publish(const Step *step)
{
    return step->record->stages_files && is_well(step);
}

static bool publisher_may_wake(const Step *step)
{
    return step->record->publisher_lost && !is_well(step);
}

/* All of a step's executions stage under one key, so the last to have done so speaks for them. */
static bool has_files_to_sweep(const Step *step)
{
    const Step *last = g_hash_table_lookup(step->execution->latest, step->record->info->step_name);
    while (last && !last->record->stages_files)
        last = last->earlier;
    return last == step && !step->record->discarded;
}

/* Its own seal has failed, and no restart is going to claim the rows. A later plan would have taken on that duty. */
static bool has_rows_to_sweep(const Step *step)
{
    const Step *last = g_hash_table_lookup(step->execution->latest, step->record->info->step_name);
    while (last && !last->record->planned)
        last = last->earlier;
    return last == step && needs_seal(step);
}

/* The phases that are one task each, in order. RUN and ANALYZE wait for the partitions and the analyzer. */
static const struct PhaseRow {
    bool (*applies)(const Step *);
    Task__Kind kind;
    const char *method;
} phases[] = {
    [PHASE(BEFORE_STEP)] = {has_listeners, TASK__KIND__CALL, "beforeStep"},
    [PHASE(BEGIN)] = {has_reducer, TASK__KIND__CALL, "beginPartitionedStep"},
    [PHASE(MAP)] = {needs_mapper, TASK__KIND__CALL, "mapPartitions"},
    [PHASE(SPLIT)] = {needs_split, TASK__KIND__SPLIT, NULL},
    [PHASE(OVERRIDE)] = {reducer_is_overridden, TASK__KIND__CALL, "rollbackPartitionedStep"},
    [PHASE(SEAL)] = {needs_seal, TASK__KIND__SEAL, NULL},
    [PHASE(BEFORE_COMPLETION)] = {reducer_may_complete, TASK__KIND__CALL, "beforePartitionedStepCompletion"},
    [PHASE(ROLLBACK)] = {reducer_must_roll_back, TASK__KIND__CALL, "rollbackPartitionedStep"},
    [PHASE(AFTER_COMPLETION)] = {has_reducer, TASK__KIND__CALL, "afterPartitionedStepCompletion"},
    [PHASE(AFTER_STEP)] = {has_listeners, TASK__KIND__CALL, "afterStep"},
    [PHASE(PUBLISH)] = {has_files_to_publish, TASK__KIND__PUBLISH, NULL},
    [PHASE(UNPUBLISH)] = {publisher_may_wake, TASK__KIND__SEAL, NULL},
    [PHASE(DISCARD)] = {has_files_to_publish, TASK__KIND__DISCARD, NULL},
    [PHASE(ENDED)] = {NULL, TASK__KIND__DISCARD, NULL},
};

static void save(Step *step)
{
    core_save(step->execution->core, step->record);
}

void step_fail(Step *step, const Fault *fault)
{
    step->record->outcome = STATUS__FAILED;
    if (!step->record->info->error)
        SET_MESSAGE(step->record->info->error, fault);
    save(step);
}

static void note_stopped(Step *step)
{
    if (is_well(step))
        step->record->outcome = STATUS__STOPPED;
}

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

static bool recompute(Step *step, const Report *report)
{
    if (!report->n_damaged || step->record->recomputations >= MOST_RECOMPUTATIONS || step_is_stopping(step))
        return false;
    for (size_t i = 0; i < report->n_damaged; i++)
        if (report->damaged[i] >= step->partitions->len ||
            !partition_can_recompute(step->partitions->pdata[report->damaged[i]]))
            return false;
    execution_log(step->execution, step, "computing %zu partitions again, because %s", report->n_damaged,
                  report->error->message);
    for (size_t i = 0; i < report->n_damaged; i++)
        partition_reset(step->partitions->pdata[report->damaged[i]]);
    step->record->recomputations++;
    step->record->phase = PHASE(RUN);
    step->running = false;
    return true;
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
    else if (report->error && recompute(step, report))
        return;
    else if (report->error)
        step_fail(step, report->error);
    else if (report->state == REPORT__STATE__STOPPED)
        note_stopped(step);
    if (report->scopes)
        message_replace((void **)&record->scopes, g_steal_pointer(&report->scopes));
    if (report->plan && record->phase <= PHASE(SPLIT) && !report->error)
        planning_apply(step, report->plan);
    if (record->phase < PHASE(ENDED))
        record->phase++;
    else if (work->kind == TASK__KIND__SEAL && has_files_to_sweep(step))
        work_submit(work, lane, TASK__KIND__DISCARD);
    else
        walk_step_swept(step);
}

static void submit(Step *step)
{
    static const WorkType type = {.describe = describe_task, .end = end_task};
    bool seals_late = step->record->phase == PHASE(ENDED) && has_rows_to_sweep(step);
    Task__Kind kind = seals_late ? TASK__KIND__SEAL : phases[step->record->phase].kind;
    step->work.type = &type;
    work_submit(&step->work, lane_for(step, kind), kind);
}

/* Returns whether the partitions are still at it. */
static bool run_partitions(Step *step)
{
    if (!step->running) {
        step->running = true;
        if (!step->record->planned && is_well(step))
            planning_apply(step, NULL);
        partitions_start(step);
    }
    if (step->unfinished)
        return true;
    FOR_EACH (const Partition, partition, step->partitions) {
        const PartitionInfo *info = partition->record->info;
        if (info->error)
            step_fail(step, info->error);
        else if (info->batch_status != STATUS__COMPLETED)
            note_stopped(step);
    }
    g_auto(Arena) arena = {0};
    if (!partitions_add_up(step, &arena, &(Binary){0})) {
        g_autoptr(Fault) fault = fault_new("batch.data.value", "a total of the partitions has more than 38 digits");
        step_fail(step, fault);
    }
    return false;
}

static void end(Step *step)
{
    Execution *execution = step->execution;
    StepRecord *record = step->record;
    record->info->batch_status = record->outcome;
    execution_show_exit_status(execution, &record->info->exit_status, record->scopes->step_exit_status);
    if (!record->info->exit_status)
        record->info->exit_status = g_strdup(status_name(record->outcome));
    record->info->end_time = execution->record->info->last_updated_time = execution->core->now.wall;
    if (record->info->error)
        execution_log(execution, step, "failed: %s (%s)", record->info->error->message,
                      record->info->error->error_class);
    declarations_release(step);
    g_ptr_array_remove(execution->active, step);
    walk_step_ended(step);
    /* The job has them now, and transient data is not for keeping. */
    set_binary(&record->scopes->job_transient, NULL, 0);
    set_binary(&record->scopes->step_transient, NULL, 0);
    set_binary(&record->scopes->job_persistent, NULL, 0);
}

/* Returns whether there is something to wait for. */
static bool start_phase(Step *step)
{
    StepRecord *record = step->record;
    /* A new coordinator starts the phase again, when the reducer may have begun and the step failed since. */
    if (record->phase == PHASE(BEGIN))
        record->began |= record->outcome != STATUS__FAILED;
    if (record->phase == PHASE(ROLLBACK))
        record->rolled_back = !is_well(step);
    if (record->phase == PHASE(PUBLISH) && step_is_stopping(step) && record->stages_files &&
        !record->posting->attempt && !lane_slots(&step->lane))
        note_stopped(step);
    if (record->phase == PHASE(RUN))
        return run_partitions(step);
    if (record->phase == PHASE(ANALYZE))
        return !analysis_finish(step);
    /* An attempt that was out when the coordinator changed is seen to its end, whatever has happened since. */
    if (!record->posting->attempt && !phases[record->phase].applies(step))
        return false;
    submit(step);
    return true;
}

static void advance(void *data)
{
    Step *step = data;
    StepRecord *record = step->record;
    if (!status_is_running(record->info->batch_status))
        return;
    analysis_proceed(step);
    if (step->work.lane)
        return;
    for (; record->phase < PHASE(ENDED); record->phase++) {
        if (start_phase(step))
            return;
        save(step);
    }
    end(step);
}

void step_poke(Step *step)
{
    core_later(step->execution->core, advance, step);
}

/* Nothing in it comes from a counter, so the rows in a target are found again even if Redis has lost some writes. */
static char *make_key(const Step *step)
{
    const InstanceRecord *instance = step->execution->instance;
    g_autofree char *source =
        g_strdup_printf("%" G_GUINT64_FORMAT " %s %" G_GUINT64_FORMAT " %s", step->execution->core->repository->id,
                        instance->name, instance->generation, step->record->info->step_name);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
    return g_strndup(hash, 32);
}

static void bind(Step *step, const JslElement *element)
{
    step->element = element;
    if (!step->key)
        step->key = make_key(step);
    step->lane.labels = step->chores.labels = step->settings.labels;
    step->lane.host = step->chores.host = step->record->host;
}

static bool bind_stored(Step *step)
{
    const JslElement *element = g_hash_table_lookup(step->execution->job->by_id, step->record->info->step_name);
    if (!element || element->kind != JSL_STEP)
        return false;
    g_autoptr(JslScope) scope = execution_scope(step->execution);
    jsl_step_settings_clear(&step->settings);
    jsl_step_settings(element, scope, &step->settings, NULL);
    bind(step, element);
    return true;
}

static Step *add_step(Execution *execution, const JslElement *element, const char *flow)
{
    Core *core = execution->core;
    StepRecord *record = message_new(&step_record__descriptor);
    record->execution_id = execution_id(execution);
    record->flow = g_strdup(flow);
    record->outcome = STATUS__COMPLETED;
    record->info->step_execution_id = ++core->repository->last_step_execution_id;
    record->info->step_name = g_strdup(element->id);
    record->info->batch_status = STATUS__STARTED;
    record->info->start_time = core->now.wall;
    core_save(core, core->repository);
    core_save(core, record);
    Step *step = execution_add_step(execution, record);
    if (step->earlier) {
        Binary persistent = step->earlier->record->scopes->step_persistent;
        set_binary(&record->scopes->step_persistent, persistent.data, persistent.len);
        record->generation = step->earlier->record->generation;
    }
    return step;
}

void step_start(const Cursor *cursor, const JslElement *element, JslStepSettings *settings, Inheritance kept)
{
    Execution *execution = cursor->execution;
    Step *step = add_step(execution, element, cursor->record->flow);
    StepRecord *record = step->record;
    const Scopes *job = cursor->record->scopes;
    set_string(&record->scopes->job_exit_status, job->job_exit_status);
    set_binary(&record->scopes->job_transient, job->job_transient.data, job->job_transient.len);
    set_binary(&record->scopes->job_persistent, job->job_persistent.data, job->job_persistent.len);
    if (kept == KEEP_NOTHING)
        set_binary(&record->scopes->step_persistent, NULL, 0);
    if (kept != KEEP_ALL)
        record->generation = execution->core->options.random();
    if (element->partition)
        record->layout = settings->auto_mapped ? STEP_RECORD__LAYOUT__AUTOMATIC : STEP_RECORD__LAYOUT__PLANNED;
    step->settings = *settings;
    *settings = (JslStepSettings){0};
    bind(step, element);
    g_ptr_array_add(execution->active, step);
    step_poke(step);
}

Step *step_skip(Execution *execution, const JslElement *element)
{
    Step *step = add_step(execution, element, "");
    StepRecord *record = step->record;
    record->skipped = true;
    record->phase = PHASE(ENDED);
    record->info->batch_status = STATUS__COMPLETED;
    record->info->exit_status = g_strdup(status_name(STATUS__COMPLETED));
    record->info->end_time = record->info->start_time;
    execution_log(execution, step, "skipped, as %s asked", execution->record->info->launched_by);
    return step;
}

void step_resume(Step *step)
{
    bind_stored(step);
    declarations_hold_stored(step);
    g_ptr_array_add(step->execution->active, step);
    /* Adopts its attempts now, so that a stop that follows at once finds them. */
    if (step->record->phase == PHASE(RUN))
        run_partitions(step);
    else if (step->record->posting->attempt)
        submit(step);
    step_poke(step);
}

void step_stop(Step *step, bool force, const Fault *cause)
{
    StepRecord *record = step->record;
    if (record->phase >= PHASE(UNPUBLISH))
        return;
    record->info->batch_status = STATUS__STOPPING;
    record->forced |= force;
    if (cause)
        step_fail(step, cause);
    else if (record->phase < PHASE(RUN) || record->forced)
        note_stopped(step);
    save(step);
    partitions_stop(step);
    if (record->forced)
        analysis_give_up(step);
    /* A call is short, and its artifact expects it. A task that still waits for a worker might wait for ever. */
    if (step->work.lane && step->work.lane != &step->chores && (record->forced || step->work.lane == &step->lane))
        work_stop(&step->work, record->forced);
    step_poke(step);
}

static void check_timeout(Step *step)
{
    Millis timeout = step->settings.timeout;
    Millis late = step->execution->core->now.wall - step->record->info->start_time - timeout;
    bool force = late >= TIMEOUT_GRACE;
    if (!timeout || late < 0 || (force ? step->record->forced : step_is_stopping(step) && !is_well(step)))
        return;
    g_autoptr(Fault) fault = fault_new("batch.timeout", "step \"%s\" ran for longer than its batch.timeout of %g s",
                                       step->record->info->step_name, (double)timeout / 1e3);
    step_stop(step, force, fault);
}

void step_tick(Step *step)
{
    check_timeout(step);
    /* A step whose partitions all beat the stop goes on to publish, but does not wait for a slot to do so. */
    if (step_is_stopping(step) && step->work.lane == &step->lane && !step->work.worker)
        work_stop(&step->work, false);
}

bool step_sweep(Step *step)
{
    if (!(has_files_to_sweep(step) || has_rows_to_sweep(step)) || !step->execution->job || !bind_stored(step))
        return false;
    submit(step);
    return true;
}
