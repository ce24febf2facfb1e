/* The job and step contexts, as artifacts read and set them. */
#include "common/collections.h"
#include "common/value.h"
#include "common/view.h"
#include "worker/executor/instance.h"

static BatchValue map_of_properties(Arena *arena, const GPtrArray *properties)
{
    BatchValue map = value_map(arena, properties->len);
    FOR_EACH (const JslResolved, property, properties)
        if (*property->text)
            value_map_add(&map, property->name, value_of_string(property->text));
    return map;
}

/* An artifact's own property hides one of its chunk, even when it is empty. */
static BatchValue own_properties(Arena *arena, const Instance *instance)
{
    g_autoptr(GPtrArray) visible = g_ptr_array_new();
    FOR_EACH (JslResolved, property, instance->properties)
        if (instance_property(instance, property->name) == property)
            g_ptr_array_add(visible, property);
    return map_of_properties(arena, visible);
}

static BatchValue map_of_parameters(Arena *arena, const Inputs *inputs, bool with_secrets)
{
    BatchValue map = value_map(arena, inputs->n_parameters);
    for (size_t i = 0; i < inputs->n_parameters; i++)
        if (with_secrets || !inputs->parameters[i]->secret)
            value_map_add(&map, inputs->parameters[i]->name, value_of_string(inputs->parameters[i]->value));
    return map;
}

static BatchValue live_status(const Session *session, Status sent)
{
    bool stopping = sent == STATUS__STARTED && uplink_stopping(session->uplink);
    return value_of_string(status_name(stopping ? STATUS__STOPPING : sent));
}

static BatchValue view_copy(Arena *arena, const void *message)
{
    BatchValue lent = view_of_message(arena, message);
    return value_copy(arena, &lent);
}

static BatchValue step_totals(Session *session)
{
    BatchValue totals = {0};
    if (session->totals)
        return value_copy(&session->chunk, session->totals);
    value_unpack(&session->chunk, session->task->totals, &totals, NULL);
    return totals.type == BATCH_MAP ? totals : value_map(&session->chunk, 0);
}

static BatchValue step_field(Session *session, BatchField field)
{
    const StepInfo *step = session->task->step;
    const Report *report = session->report;
    Arena *arena = &session->chunk;
    switch (step ? field : BATCH_JOB_NAME) {
    case BATCH_STEP_NAME:
        return value_of_string(step->step_name);
    case BATCH_STEP_EXECUTION_ID:
        return batch_int((int64_t)step->step_execution_id);
    case BATCH_STEP_PARTITION:
        return session_in_partition(session) ? batch_int(session->share->partition) : (BatchValue){0};
    case BATCH_STEP_PROPERTIES:
        return map_of_properties(arena, jsl_scope_properties(session->scope));
    case BATCH_STEP_BATCH_STATUS:
        return live_status(session, report->error ? STATUS__FAILED : step->batch_status);
    case BATCH_STEP_METRICS:
        return view_of_message(arena, report->metrics ? report->metrics : step->metrics);
    case BATCH_STEP_TOTALS:
        return step_totals(session);
    case BATCH_STEP_ERROR:
        return view_copy(arena, session->last_error ? session->last_error : step->error);
    default:
        return (BatchValue){0};
    }
}

static BatchValue fixed_field(BatchContext *ctx, BatchField field)
{
    Session *session = ctx->session;
    const Task *task = session->task;
    switch (field) {
    case BATCH_OWN_PROPERTIES:
        return own_properties(&session->chunk, ctx);
    case BATCH_JOB_NAME:
        return value_of_string(session->job->id);
    case BATCH_JOB_INSTANCE_ID:
        return batch_int((int64_t)task->instance_id);
    case BATCH_JOB_EXECUTION_ID:
        return batch_int((int64_t)task->execution_id);
    case BATCH_JOB_PARAMETERS:
    case BATCH_JOB_PLAIN_PARAMETERS:
        return map_of_parameters(&session->chunk, task->inputs, field == BATCH_JOB_PARAMETERS);
    case BATCH_JOB_PROPERTIES:
        return map_of_properties(&session->chunk, jsl_scope_properties(session->job_scope));
    case BATCH_JOB_BATCH_STATUS:
        return live_status(session, task->job_status);
    case BATCH_JOB_ERROR:
        return view_of_message(&session->chunk, task->job_error);
    default:
        return step_field(session, field);
    }
}

bool batch_get(BatchContext *ctx, BatchField field, BatchValue *value)
{
    Field *assignable = fields_find(&ctx->session->fields, field);
    if (assignable)
        return field_get(assignable, field, value);
    *value = fixed_field(ctx, field);
    return true;
}

static Field *field_to_change(BatchContext *ctx, BatchField name)
{
    Session *session = ctx->session;
    Field *field = fields_find(&session->fields, name);
    const char *refusal = NULL;
    if (!field)
        refusal = "only exit statuses, and transient and persistent data, can be set";
    else if (name == BATCH_JOB_PERSISTENT && session_in_partition(session))
        refusal = "job.persistent is read-only in a partition\nhint: Send the data to the analyzer with a collector.";
    else if (name >= BATCH_STEP_NAME && !session->task->step)
        refusal = "there is no step here";
    if (refusal) {
        batch_fail(ctx, "batch.script", "%s", refusal);
        return NULL;
    }
    session->fields.changed = true;
    return field;
}

bool batch_set(BatchContext *ctx, BatchField field, const BatchValue *value)
{
    bool exit_status = field == BATCH_JOB_EXIT_STATUS || field == BATCH_STEP_EXIT_STATUS;
    if (exit_status && value->type != BATCH_TEXT && value->type != BATCH_NULL)
        return batch_fail(ctx, "batch.script", "an exit status must be text, not %s", value_type_name(value->type));
    Field *target = field_to_change(ctx, field);
    if (target)
        field_set(target, value);
    return target != NULL;
}

bool batch_hold(BatchContext *ctx, BatchField field, BatchFetch fetch)
{
    Field *target = field_to_change(ctx, field);
    if (target) {
        target->fetch = fetch;
        target->holder = ctx;
    }
    return target != NULL;
}

void batch_keep_totals(BatchContext *ctx, const BatchValue *totals)
{
    ctx->session->totals = totals;
    ctx->keeps_totals = true;
}

bool batch_holds(BatchContext *ctx, BatchField field, BatchFetch fetch)
{
    const Field *target = fields_find(&ctx->session->fields, field);
    return target && target->fetch == fetch;
}
