/* Calls to job-scoped artifacts. Their instances last from one task to the next. */
#include "common/collections.h"
#include "common/value.h"
#include "common/view.h"
#include "worker/executor/listeners.h"
#include "worker/executor/plan.h"
#include "worker/executor/tasks.h"

static Instance *resident(Session *session, const JslArtifact *model)
{
    Instance *instance = g_hash_table_lookup(session->residents, model);
    if (!instance && (instance = instance_new(session, model, session->scope ? session->scope : session->job_scope)))
        g_hash_table_insert(session->residents, (void *)model, instance);
    return instance;
}

static bool call_each(Session *session, const GPtrArray *models, BatchCall *call)
{
    g_auto(Listeners) listeners = {0};
    FOR_EACH (const JslArtifact, model, models) {
        Instance *instance = resident(session, model);
        if (!instance)
            return false;
        listeners_add(&listeners, instance);
    }
    return listeners_call(&listeners, call);
}

static bool call_one(Session *session, const JslArtifact *model, BatchCall *call)
{
    Instance *instance = resident(session, model);
    return instance && instance_call(instance, call);
}

static bool list_finished_steps(Session *session, BatchValue *steps)
{
    Arena *arena = &session->chunk;
    *steps = value_list(arena, session->task->n_finished_steps);
    for (size_t i = 0; i < steps->length; i++) {
        const FinishedStep *step = session->task->finished_steps[i];
        BatchValue view = view_of_message(arena, step->info), persistent;
        g_autoptr(GError) error = NULL;
        if (!value_unpack(arena, step->persistent, &persistent, &error))
            return raise_error(error);
        BatchValue map = value_map(arena, view.length / 2 + 1);
        map.length = view.length;
        memcpy(map.as.many.values, view.as.many.values, view.length * sizeof(BatchValue));
        value_map_add(&map, "persistent", persistent);
        steps->as.many.values[i] = map;
    }
    return true;
}

static bool decide(Session *session)
{
    const JslElement *decision = session->element;
    BatchValue steps;
    BatchCall call = {.method = BATCH_DECIDE, .count = 1, .arguments = {&steps}};
    if (!list_finished_steps(session, &steps) || !call_one(session, decision->decider, &call))
        return false;
    if (call.result.type != BATCH_TEXT)
        return batch_fail(NULL, "batch.script", "%s:%d: the decider of \"%s\" returned %s, not an exit status",
                          session->job->file, decision->line, decision->id, value_type_name(call.result.type));
    session->report->result = g_strndup(call.result.as.text, call.result.length);
    return true;
}

static bool map_partitions(Session *session)
{
    const JslArtifact *mapper = session->element->partition->mapper;
    BatchCall call = {.method = BATCH_MAP_PARTITIONS};
    if (!call_one(session, mapper, &call))
        return false;
    g_autoptr(GError) error = NULL;
    session->report->plan = plan_from_value(&call.result, &error);
    g_prefix_error(&error, "%s:%d: ", session->job->file, mapper->line);
    return !error || raise_error(error);
}

static bool validate(Session *session)
{
    FOR_EACH (const JslArtifact, model, session->job->validators) {
        Instance *validator = resident(session, model);
        BatchValue parameters;
        if (!validator || !batch_get(validator, BATCH_JOB_PARAMETERS, &parameters) ||
            !instance_call(validator, &(BatchCall){.method = BATCH_VALIDATE, .count = 1, .arguments = {&parameters}}))
            return false;
    }
    return true;
}

static bool call(Session *session, BatchMethod method)
{
    BatchValue outcome = value_of_string(session->task->rolled_back ? "ROLLBACK" : "COMMIT");
    BatchCall bare = {.method = method};
    switch (method) {
    case BATCH_VALIDATE:
        return validate(session);
    case BATCH_DECIDE:
        return decide(session);
    case BATCH_MAP_PARTITIONS:
        return map_partitions(session);
    case BATCH_BEFORE_JOB:
    case BATCH_AFTER_JOB:
        return call_each(session, session->job->listeners, &bare);
    case BATCH_BEFORE_STEP:
    case BATCH_AFTER_STEP:
        return call_each(session, session->element->listeners, &bare);
    case BATCH_AFTER_PARTITIONED_STEP_COMPLETION:
        return call_one(session, session->element->partition->reducer,
                        &(BatchCall){.method = method, .count = 1, .arguments = {&outcome}});
    default:
        return call_one(session, session->element->partition->reducer, &bare);
    }
}

bool task_call(Session *session)
{
    if (!call(session, method_named(session->task->method)))
        session_fail(session);
    return task_report_scopes(session, ALL_FIELDS);
}

static bool analyze(Session *session, Instance *analyzer, const Note *note)
{
    BatchValue first = value_of_string(note->batch_status), second = value_of_string(note->exit_status);
    BatchCall call = {.method = BATCH_ANALYZE_STATUS, .count = 2, .arguments = {&first, &second}};
    g_autoptr(GError) error = NULL;
    if (!note->batch_status) {
        call = (BatchCall){.method = BATCH_ANALYZE_COLLECTOR_DATA, .count = 1, .arguments = {&first}};
        if (!value_unpack(&session->chunk, note->data, &first, &error))
            return raise_error(error);
    }
    return instance_call(analyzer, &call);
}

bool task_analyze(Session *session)
{
    const Task *task = session->task;
    const JslArtifact *model = session->element->partition->analyzer;
    if (task->first_note == 0) {
        g_hash_table_remove(session->residents, model);
    } else if (task->first_note != GPOINTER_TO_SIZE(g_hash_table_lookup(session->analyzed, model))) {
        /* The executor that had the earlier notes is gone. The coordinator will send them all again. */
        session->report->state = REPORT__STATE__LOST;
        return batch_fail(NULL, "batch.lost", "the analyzer's executor was lost");
    }
    Instance *analyzer = resident(session, model);
    if (!analyzer)
        return false;
    for (size_t i = 0; i < task->n_notes; i++) {
        session_next_chunk(session);
        if (!analyze(session, analyzer, task->notes[i]))
            session_fail(session);
    }
    g_hash_table_insert(session->analyzed, (void *)model, GSIZE_TO_POINTER(task->first_note + task->n_notes));
    return task_report_scopes(session, ALL_FIELDS);
}
