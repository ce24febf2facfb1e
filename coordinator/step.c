#include "coordinator/step.h"

#include "common/collections.h"
#include "coordinator/analysis.h"
#include "coordinator/declarations.h"
#include "coordinator/job_log.h"
#include "coordinator/partition.h"
#include "coordinator/phases.h"
#include "coordinator/planning.h"
#include "coordinator/step_task.h"
#include "coordinator/walk.h"

enum { TIMEOUT_GRACE = 2000 };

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

void step_note_stopped(Step *step)
{
    if (step_is_well(step))
        step->record->outcome = STATUS__STOPPED;
}

/* Returns whether the partitions are still at it. */
static bool run_partitions(Step *step)
{
    if (!step->running) {
        step->running = true;
        if (!step->record->planned && step_is_well(step))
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
            step_note_stopped(step);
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
    const Fault *fault = record->info->error;
    if (fault) {
        int first_line = (int)strcspn(fault->message, "\n");
        execution_log(execution, step, "failed: %.*s (%s)%s", first_line, fault->message, fault->error_class,
                      fault->message + first_line);
    }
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
        record->rolled_back = !step_is_well(step);
    if (record->phase == PHASE(PUBLISH) && step_is_stopping(step) && record->stages_files &&
        !record->posting->attempt && !lane_slots(&step->lane))
        step_note_stopped(step);
    if (record->phase == PHASE(RUN))
        return run_partitions(step);
    if (record->phase == PHASE(ANALYZE))
        return !analysis_finish(step);
    /* An attempt that was out when the coordinator changed is seen to its end, whatever has happened since. */
    if (!record->posting->attempt && !phases[record->phase].applies(step))
        return false;
    step_task_submit(step);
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
        step_task_submit(step);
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
        step_note_stopped(step);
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
    if (!timeout || late < 0 || (force ? step->record->forced : step_is_stopping(step) && !step_is_well(step)))
        return;
    g_autoptr(Fault) fault = fault_new("batch.timeout", "step \"%s\" ran for longer than its batch.timeout of %g s",
                                       step->record->info->step_name, (double)timeout / 1e3);
    step_stop(step, force, fault);
}

void step_tick(Step *step)
{
    check_timeout(step);
    analysis_check_size(step);
    /* A step whose partitions all beat the stop goes on to publish, but does not wait for a slot to do so. */
    if (step_is_stopping(step) && step->work.lane == &step->lane && !step->work.worker)
        work_stop(&step->work, false);
}

bool step_sweep(Step *step)
{
    if (!(step_has_files_to_sweep(step) || step_has_rows_to_sweep(step)) || !step->execution->job || !bind_stored(step))
        return false;
    step_task_submit(step);
    return true;
}
