#include "jsl/check.h"

#include <inttypes.h>

#include "common/collections.h"
#include "common/limits.h"
#include "common/suggest.h"
#include "jsl/check_flow.h"
#include "jsl/check_names.h"
#include "jsl/template.h"

typedef struct {
    const JslJob *job;
    const JslScope *job_scope;
    JslVisit visit;
    void *context;
    JslFaults *faults;
} Check;

static const char *const job_settings[] = {"batch.concurrency", "batch.files", NULL};
static const char *const step_settings[] = {"batch.workers", "batch.timeout", "batch.retry-delay", "batch.idempotent",
                                            NULL};
static const char *const no_settings[] = {NULL};

static void refuse_setting(const Check *check, const JslResolved *property, const char *owner, const char *const *known)
{
    const char *home = g_strv_contains(job_settings, property->name)    ? "job"
                       : g_strv_contains(step_settings, property->name) ? "step"
                                                                        : NULL;
    g_autofree char *hint = home ? g_strdup_printf("\nhint: It belongs among the properties of a <%s>.", home)
                                 : jsl_hint_choices(property->name, known, "Those that start with \"batch.\" are");
    jsl_fault(check->faults, property->line, "a %s has no property \"%s\"%s", owner, property->name, hint);
}

/* `known` are the batch.* properties that mean something to the owner; NULL if the names are an artifact's affair. */
static void check_properties(const Check *check, const JslScope *scope, const char *owner, const char *const *known)
{
    jsl_scope_check(scope, check->faults);
    FOR_EACH (JslResolved, property, jsl_scope_properties(scope)) {
        if (property->unknown_name)
            continue;
        if (g_str_has_prefix(property->name, "jakarta.batch"))
            jsl_fault(check->faults, property->line, "the property \"%s\" has a name that Jakarta Batch reserves",
                      property->name);
        /* Other names, and one that an expression asks for, are the job's own, such as batch.size. */
        bool like_a_setting = suggest(property->name, job_settings) || suggest(property->name, step_settings);
        if (known && like_a_setting && !g_strv_contains(known, property->name) &&
            !g_hash_table_contains(check->job->used_properties, property->name))
            refuse_setting(check, property, owner, known);
    }
}

static void check_artifact(const Check *check, const JslArtifact *artifact, const JslElement *step,
                           const JslScope *outer)
{
    if (!artifact)
        return;
    g_autoptr(JslResolved) ref = jsl_resolve(outer, artifact->ref);
    g_autoptr(JslScope) scope = jsl_scope_enter(outer, artifact->properties);
    check_properties(check, scope, artifact->element, NULL);
    if (artifact->ref.text && !ref->unknown && !*ref->text)
        jsl_fault(check->faults, ref->line, "the ref of this <%s> is empty%s%s", artifact->element,
                  ref->gap ? "\nhint: Give a value for " : "", ref->gap ? ref->gap : "");
    if (check->visit)
        check->visit(&(JslSite){artifact, step, ref, scope}, check->context);
}

static void check_artifacts(const Check *check, const GPtrArray *artifacts, const JslElement *step,
                            const JslScope *outer)
{
    FOR_EACH (JslArtifact, artifact, artifacts)
        check_artifact(check, artifact, step, outer);
}

static void check_chunk(const Check *check, const JslElement *step, const JslScope *step_scope)
{
    const JslChunk *chunk = step->chunk;
    jsl_chunk_settings_read(chunk, step_scope, check->faults);
    g_autoptr(JslScope) scope = jsl_scope_enter(step_scope, chunk->properties);
    check_properties(check, scope, "chunk", no_settings);
    check_artifact(check, chunk->reader, step, scope);
    check_artifact(check, chunk->processor, step, scope);
    check_artifact(check, chunk->writer, step, scope);
    check_artifact(check, chunk->algorithm, step, scope);
}

/* `count` is the plan's, or 0 if another launch may have another. */
static void check_plan_entries(const Check *check, const JslPartition *plan, int64_t count, const JslScope *step_scope)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (JslPlanEntry, entry, plan->entries) {
        g_autoptr(JslScope) scope = jsl_scope_enter(step_scope, entry->properties);
        check_properties(check, scope, "partition", NULL);
        g_autoptr(JslResolved) given = jsl_resolve(step_scope, entry->partition);
        guint64 number = 0;
        if (given->unknown)
            continue;
        if (!g_ascii_string_to_unsigned(g_strstrip(given->text), 10, 0, MAX_PARTITIONS - 1, &number, NULL))
            jsl_fault(check->faults, given->line, "partition must be a whole number from 0 to %d, not \"%s\"",
                      MAX_PARTITIONS - 1, given->text);
        else if (count && (int64_t)number >= count)
            jsl_fault(check->faults, given->line,
                      "the plan has no partition %s\nhint: They are numbered from 0, and its attribute \"partitions\" "
                      "makes %" PRId64 ".",
                      given->text, count);
        else if (!g_hash_table_add(seen, GUINT_TO_POINTER(number)))
            jsl_fault(check->faults, given->line, "partition %s already has its <properties>", given->text);
    }
}

static void check_partitioning(const Check *check, const JslElement *step, const JslStepSettings *settings,
                               bool count_is_sound, const JslScope *step_scope)
{
    const JslPartition *partition = step->partition;
    bool count_is_fixed = count_is_sound && !template_has_expressions(partition->partitions.text);
    check_plan_entries(check, partition, count_is_fixed ? settings->partitions : 0, step_scope);
    if (settings->auto_mapped && !step->chunk)
        jsl_fault(check->faults, partition->mapper->line,
                  "autoMapper splits a reader's input, and step \"%s\" has no <chunk>\nhint: Use a <plan>, or a mapper "
                  "of your own.",
                  step->id);
    check_artifact(check, partition->mapper, step, step_scope);
    check_artifact(check, partition->analyzer, step, step_scope);
    check_artifact(check, partition->reducer, step, step_scope);
}

static void check_step(const Check *check, const JslElement *step)
{
    size_t faults_before = check->faults->count;
    g_auto(JslStepSettings) settings = jsl_step_settings_read(step, check->job_scope, check->faults);
    bool settings_are_sound = check->faults->count == faults_before;
    g_autoptr(JslScope) step_scope = jsl_scope_enter(check->job_scope, step->properties);
    check_properties(check, step_scope, "step", step_settings);

    g_autoptr(JslScope) partition_scope = NULL;
    if (step->partition) {
        check_partitioning(check, step, &settings, settings_are_sound, step_scope);
        partition_scope = jsl_scope_enter_partition(check->job_scope, step, 0, NULL, 0);
        check_artifact(check, step->partition->collector, step, partition_scope);
    }
    const JslScope *body_scope = partition_scope ? partition_scope : step_scope;
    check_artifacts(check, step->listeners, step, body_scope);
    check_artifact(check, step->batchlet, step, body_scope);
    if (step->chunk)
        check_chunk(check, step, body_scope);
}

void jsl_check(const JslJob *job, const JslBindings *bindings, JslVisit visit, void *context, JslFaults *faults)
{
    JslBindings ahead = *bindings;
    ahead.unknown |= JSL_PLAN;
    g_autoptr(JslScope) job_scope = jsl_scope_new(job, &ahead);
    Check check = {job, job_scope, visit, context, faults};
    jsl_job_settings_read(job, job_scope, faults);
    check_properties(&check, job_scope, "job", job_settings);
    check_flow(job, job_scope, faults);
    check_names(job, faults);
    check_artifacts(&check, job->validators, NULL, job_scope);
    check_artifacts(&check, job->listeners, NULL, job_scope);
    FOR_EACH (JslElement, element, job->all_elements) {
        if (element->kind == JSL_STEP)
            check_step(&check, element);
        check_artifact(&check, element->decider, NULL, job_scope);
    }
}

/* The reader's properties as one text; NULL if they hang on a part of the plan that is not known. */
static char *reader_share(const JslScope *job_scope, const JslElement *step, uint32_t partition)
{
    g_autoptr(JslScope) step_scope = jsl_scope_enter_partition(job_scope, step, partition, NULL, 0);
    g_autoptr(JslScope) chunk_scope = jsl_scope_enter(step_scope, step->chunk->properties);
    g_autoptr(JslScope) scope = jsl_scope_enter(chunk_scope, step->chunk->reader->properties);
    g_autoptr(GString) share = g_string_new(NULL);
    FOR_EACH (JslResolved, property, jsl_scope_properties(scope)) {
        if (property->unknown_name || (property->per_partition && (property->unknown || step->partition->mapper)))
            return NULL;
        g_string_append_printf(share, "%s=%s\n", property->name, property->text);
    }
    return g_string_free(g_steal_pointer(&share), false);
}

bool jsl_partitions_read_alike(const JslJob *job, const JslBindings *bindings, const JslElement *step)
{
    JslBindings planned = *bindings;
    planned.unknown &= ~(unsigned)JSL_PLAN;
    g_autoptr(JslScope) job_scope = jsl_scope_new(job, &planned);
    g_autoptr(JslScope) step_scope = jsl_scope_enter(job_scope, step->properties);
    g_auto(JslStepSettings) settings = {0};
    if (!step->partition || !jsl_step_settings(step, job_scope, &settings, NULL) || settings.auto_mapped)
        return false;
    g_autofree char *first = reader_share(job_scope, step, 0);
    if (step->partition->mapper) {
        g_autoptr(JslResolved) mapper = jsl_resolve(step_scope, step->partition->mapper->ref);
        return first && !mapper->unknown;
    }
    bool alike = first && settings.partitions > 1;
    for (uint32_t partition = 1; alike && partition < settings.partitions; partition++) {
        g_autofree char *other = reader_share(job_scope, step, partition);
        alike = g_strcmp0(first, other) == 0;
    }
    return alike;
}
