#include "coordinator/phases.h"

#include "common/collections.h"
#include "coordinator/recomputation.h"
#include "coordinator/step.h"

/* Users' job-scoped artifacts are called once for a partitioned step, and not at all after a forced stop. */
static bool makes_calls(const Step *step)
{
    return step->element->partition && !step->record->forced && !step->record->recomputations;
}

static bool has_listeners(const Step *step)
{
    return makes_calls(step) && step->element->listeners->len;
}

/* No file is published with totals that the listeners have not had the chance to refuse. */
static bool has_result_to_review(const Step *step)
{
    return has_listeners(step) || (step_is_well(step) && recomputation_changed_result(step));
}

static bool has_reducer(const Step *step)
{
    return makes_calls(step) && step->element->partition->reducer && step->record->began;
}

static bool needs_mapper(const Step *step)
{
    return step->record->layout == STEP_RECORD__LAYOUT__PLANNED && step->element->partition->mapper &&
           step_is_well(step);
}

static bool needs_split(const Step *step)
{
    return step->record->layout == STEP_RECORD__LAYOUT__AUTOMATIC && step_is_well(step);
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
    return has_reducer(step) && step_is_well(step);
}

static bool reducer_must_roll_back(const Step *step)
{
    return has_reducer(step) && !step_is_well(step);
}

static bool has_files_to_publish(const Step *step)
{
    return step->record->stages_files && step_is_well(step);
}

static bool publisher_may_wake(const Step *step)
{
    return step->record->publisher_lost && !step_is_well(step);
}

/* All of a step's executions stage under one key, so the last to have done so speaks for them. */
bool step_has_files_to_sweep(const Step *step)
{
    const Step *last = g_hash_table_lookup(step->execution->latest, step->record->info->step_name);
    while (last && !last->record->stages_files)
        last = last->earlier;
    return last == step && !step->record->discarded;
}

/* Its own seal has failed, and no restart is going to claim the rows. A later plan would have taken on that duty. */
bool step_has_rows_to_sweep(const Step *step)
{
    const Step *last = g_hash_table_lookup(step->execution->latest, step->record->info->step_name);
    while (last && !last->record->planned)
        last = last->earlier;
    return last == step && needs_seal(step);
}

const PhaseRow phases[] = {
    [PHASE(BEFORE_STEP)] = {has_listeners, TASK__KIND__CALL, "beforeStep"},
    [PHASE(BEGIN)] = {has_reducer, TASK__KIND__CALL, "beginPartitionedStep"},
    [PHASE(MAP)] = {needs_mapper, TASK__KIND__CALL, "mapPartitions"},
    [PHASE(SPLIT)] = {needs_split, TASK__KIND__SPLIT, NULL},
    [PHASE(OVERRIDE)] = {reducer_is_overridden, TASK__KIND__CALL, "rollbackPartitionedStep"},
    [PHASE(SEAL)] = {needs_seal, TASK__KIND__SEAL, NULL},
    [PHASE(BEFORE_COMPLETION)] = {reducer_may_complete, TASK__KIND__CALL, "beforePartitionedStepCompletion"},
    [PHASE(ROLLBACK)] = {reducer_must_roll_back, TASK__KIND__CALL, "rollbackPartitionedStep"},
    [PHASE(AFTER_COMPLETION)] = {has_reducer, TASK__KIND__CALL, "afterPartitionedStepCompletion"},
    [PHASE(AFTER_STEP)] = {has_result_to_review, TASK__KIND__CALL, "afterStep"},
    [PHASE(PUBLISH)] = {has_files_to_publish, TASK__KIND__PUBLISH, NULL},
    [PHASE(UNPUBLISH)] = {publisher_may_wake, TASK__KIND__SEAL, NULL},
    [PHASE(DISCARD)] = {has_files_to_publish, TASK__KIND__DISCARD, NULL},
    [PHASE(ENDED)] = {NULL, TASK__KIND__DISCARD, NULL},
};
