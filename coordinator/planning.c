#include "coordinator/planning.h"

#include "common/collections.h"
#include "common/hash.h"
#include "coordinator/analysis.h"
#include "coordinator/declarations.h"
#include "coordinator/step.h"

/* The last one since the step's last fresh start that got as far as a plan. */
static Step *last_planned(const Step *step)
{
    for (Step *earlier = step->earlier; earlier && earlier->record->generation == step->record->generation;
         earlier = earlier->earlier)
        if (earlier->record->planned)
            return earlier;
    return NULL;
}

static bool has_progress(const PartitionRecord *record)
{
    return record->share->checkpoint || record->share->completed || record->unsealed || record->recomputed;
}

const Step *planning_resumes(const Step *step)
{
    const Step *earlier = last_planned(step);
    for (guint i = 0; earlier && i < earlier->partitions->len; i++)
        if (has_progress(((const Partition *)earlier->partitions->pdata[i])->record))
            return earlier;
    return NULL;
}

static bool wrote_exactly(const Step *step)
{
    FOR_EACH (const Partition, partition, step->partitions)
        if (partition->record->writer_kind != WRITER_KIND__PLAIN)
            return true;
    return false;
}

static uint64_t hash_static_plan(const Step *step)
{
    const JslPartition *partition = step->element->partition;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(JslScope) job_scope = execution_scope(step->execution);
    g_autoptr(JslScope) step_scope = jsl_scope_enter(job_scope, step->element->properties);
    FOR_EACH (const JslPlanEntry, entry, partition->entries) {
        g_autoptr(JslResolved) number = jsl_resolve(step_scope, entry->partition);
        g_autoptr(JslScope) scope = jsl_scope_enter(step_scope, entry->properties);
        FOR_EACH (const JslResolved, property, jsl_scope_properties(scope))
            g_string_append_printf(text, "%s %s=%s%c", number->text, property->name, property->text, '\0');
    }
    g_string_append_printf(text, "%" G_GINT64_FORMAT, step->settings.partitions);
    return hash_bytes(text->str, text->len);
}

static uint64_t hash_plan(const Step *step, const Plan *plan)
{
    if (!plan)
        return step->element->partition ? hash_static_plan(step) : 0;
    Plan shares = PLAN__INIT;
    shares.n_shares = plan->n_shares;
    shares.shares = plan->shares;
    g_autoptr(GBytes) packed = message_pack(&shares);
    return hash_bytes(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

/* Keeps what the partition has done, and nothing of how its last execution went. */
static PartitionRecord *carry_over(const PartitionRecord *earlier, bool whole)
{
    PartitionRecord *record = message_copy(earlier);
    message_replace((void **)&record->info, message_new(&partition_info__descriptor));
    message_replace((void **)&record->posting, message_new(&posting__descriptor));
    /* A step that is not partitioned fails with its one partition, or after it, and either way runs again. */
    record->inherited = record->share->completed = earlier->share->completed && !whole;
    record->info->batch_status = record->inherited ? STATUS__COMPLETED : STATUS__STARTING;
    record->has_repeatable = record->repeatable = false;
    record->info->progress = earlier->info->progress;
    if (!has_progress(earlier))
        CLEAR_MESSAGES(record, declarations);
    return record;
}

static void add_partition(Step *step, PartitionRecord *record, Share *planned)
{
    record->execution_id = step->record->execution_id;
    record->step_execution_id = step->record->info->step_execution_id;
    record->info->partition = record->share->partition = step->partitions->len;
    record->share->plan_hash = step->record->plan_hash;
    CLEAR_MESSAGES(record->share, properties);
    for (size_t i = 0; planned && i < planned->n_properties; i++)
        APPEND(record->share, properties, message_copy(planned->properties[i]));
    if (planned)
        set_binary(&record->share->range, planned->range.data, planned->range.len);
    step_add_partition(step, record);
    core_save(step->execution->core, record);
}

static void refuse(Step *step, const char *change)
{
    g_autoptr(Fault) fault = fault_new(
        "batch.config",
        "%s:%d: step \"%s\" has committed work, and cannot resume now that %s\n"
        "hint: Undo the change. Or remove what was written, and launch with --new or restart with --rerun-step.",
        step->execution->job->file, step->element->line, step->element->id, change);
    step_fail(step, fault);
}

/* Whether the earlier partitions stand. Otherwise the step starts over, unless it has been failed. */
static bool keeps_partitions(Step *step, const Step *earlier, const Plan *plan)
{
    StepRecord *record = step->record;
    bool progress = planning_resumes(step) != NULL;
    if (plan && plan->override) {
        record->overridden = true;
        record->generation = step->execution->core->options.random();
        return false;
    }
    if (earlier->record->layout != record->layout) {
        if (progress)
            refuse(step, "it is partitioned in another way");
        return false;
    }
    if (record->layout == STEP_RECORD__LAYOUT__AUTOMATIC) {
        if (progress)
            record->plan_hash = earlier->record->plan_hash;
        return progress;
    }
    if (progress && record->plan_hash != earlier->record->plan_hash && wrote_exactly(earlier))
        refuse(step, "its partition plan has changed");
    /* With nothing committed, a built-in writer's step is free to take the new plan whole, and must not take half. */
    return progress || !wrote_exactly(earlier);
}

/* It may have nothing left to do but publish, and then no attempt would ask for its files. */
static void check_files_are_free(Step *step, const Step *earlier)
{
    g_autofree char *objection = declarations_object_to_resuming(step, earlier);
    g_autoptr(Fault) fault = objection ? fault_new("batch.config", "%s", objection) : NULL;
    if (fault)
        step_fail(step, fault);
}

void planning_apply(Step *step, Plan *plan)
{
    StepRecord *record = step->record;
    Step *earlier = last_planned(step);
    bool whole = record->layout == STEP_RECORD__LAYOUT__WHOLE;
    record->plan_hash = hash_plan(step, plan);
    if (earlier && !keeps_partitions(step, earlier, plan))
        earlier = NULL;
    bool resumes = earlier && planning_resumes(step);
    if (resumes)
        check_files_are_free(step, earlier);
    if (record->outcome == STATUS__FAILED)
        return;

    size_t count = plan ? plan->n_shares : whole ? 1 : (size_t)step->settings.partitions;
    for (size_t i = 0; i < (earlier ? earlier->partitions->len : count); i++)
        add_partition(step,
                      earlier ? carry_over(((Partition *)earlier->partitions->pdata[i])->record, whole)
                              : message_new(&partition_record__descriptor),
                      plan && i < count ? plan->shares[i] : NULL);
    if (resumes) {
        record->stages_files = earlier->record->stages_files;
        for (size_t i = 0; i < earlier->record->n_declarations; i++)
            APPEND(record, declarations, message_copy(earlier->record->declarations[i]));
        declarations_hold_stored(step);
        analysis_carry_over(step, earlier);
    }
    record->threads = plan ? plan->threads : (uint32_t)step->settings.threads;
    record->has_relay = record->relay = plan && plan->relay;
    record->planned = record->has_context_values = true;
    set_binary(&record->context_values, record->scopes->job_persistent.data, record->scopes->job_persistent.len);
    core_save(step->execution->core, record);
}
