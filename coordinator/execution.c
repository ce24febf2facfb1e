#include "coordinator/execution.h"

#include "common/collections.h"
#include "common/mask.h"

static void cursor_free(void *data)
{
    Cursor *cursor = data;
    message_free(cursor->record);
    g_free(cursor);
}

static void partition_free(void *data)
{
    Partition *partition = data;
    message_free(partition->record);
    g_free(partition);
}

static void step_free(void *data)
{
    Step *step = data;
    message_free(step->record);
    g_ptr_array_unref(step->partitions);
    jsl_step_settings_clear(&step->settings);
    g_free(step->key);
    g_ptr_array_unref(step->analysis.records);
    g_ptr_array_unref(step->analysis.notes);
    message_free(step->analysis.scopes);
    message_free(step->analysis.error);
    g_free(step->analysis.posting.worker);
    g_free(step);
}

static void waiter_clear(void *data)
{
    g_bytes_unref(((Waiter *)data)->peer);
}

Execution *execution_new(Core *core)
{
    Execution *execution = g_new(Execution, 1);
    *execution = (Execution){.core = core,
                             .concurrency = JSL_NO_LIMIT,
                             .cursors = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, cursor_free),
                             .steps = g_ptr_array_new_with_free_func(step_free),
                             .latest = g_hash_table_new(g_str_hash, g_str_equal),
                             .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
                             .active = g_ptr_array_new(),
                             .visited = g_hash_table_new(NULL, NULL),
                             .resident_lane = {.kind = LANE_RESIDENT, .execution = execution, .most = 1},
                             .worker_sessions = g_array_new(false, false, sizeof(uint64_t)),
                             .waiters = g_array_new(false, false, sizeof(Waiter))};
    g_array_set_clear_func(execution->waiters, waiter_clear);
    return execution;
}

void execution_free(Execution *execution)
{
    g_hash_table_unref(execution->cursors);
    g_hash_table_unref(execution->latest);
    g_hash_table_unref(execution->by_id);
    g_hash_table_unref(execution->visited);
    g_ptr_array_unref(execution->active);
    g_ptr_array_unref(execution->steps);
    g_array_unref(execution->worker_sessions);
    g_array_unref(execution->waiters);
    g_clear_pointer(&execution->job, jsl_job_free);
    g_free(execution->bundle.data);
    g_strfreev(execution->environment);
    g_free(execution->packed_environment.data);
    message_free(execution->inputs);
    message_free(execution->instance);
    message_free(execution->launch);
    message_free(execution->record);
    message_free(execution->log);
    g_free(execution);
}

Cursor *execution_add_cursor(Execution *execution, CursorRecord *taken)
{
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){execution, taken, {.owner = cursor, .posting = taken->posting, .record = taken}};
    g_hash_table_replace(execution->cursors, taken->flow, cursor);
    return cursor;
}

Step *execution_add_step(Execution *execution, StepRecord *taken)
{
    Step *step = g_new(Step, 1);
    *step = (Step){.execution = execution,
                   .record = taken,
                   .earlier = g_hash_table_lookup(execution->latest, taken->info->step_name),
                   .partitions = g_ptr_array_new_with_free_func(partition_free),
                   .lane = {.kind = LANE_SLOT, .execution = execution},
                   .chores = {.kind = LANE_CHORE, .execution = execution},
                   .work = {.owner = step, .posting = taken->posting, .record = taken},
                   .analysis = {.records = g_ptr_array_new_with_free_func(message_free),
                                .notes = g_ptr_array_new(),
                                .posting = POSTING__INIT,
                                .work = {.owner = step, .posting = &step->analysis.posting}}};
    *taken->info->metrics = (Metrics)METRICS__INIT;
    taken->info->progress = 0;
    taken->info->partition_count = taken->info->partitions_completed = 0;
    g_ptr_array_add(execution->steps, step);
    g_hash_table_replace(execution->latest, taken->info->step_name, step);
    g_hash_table_insert(execution->by_id, &taken->info->step_execution_id, step);
    return step;
}

Partition *step_add_partition(Step *step, PartitionRecord *taken)
{
    Partition *partition = g_new(Partition, 1);
    *partition = (Partition){step, taken, {.owner = partition, .posting = taken->posting, .record = taken}};
    g_ptr_array_add(step->partitions, partition);
    StepInfo *info = step->record->info;
    metrics_add(info->metrics, taken->info->metrics, 1);
    step->progress += taken->info->progress;
    step->unfinished += status_is_running(taken->info->batch_status);
    if (step->record->layout != STEP_RECORD__LAYOUT__WHOLE) {
        info->partition_count++;
        info->partitions_completed += taken->info->batch_status == STATUS__COMPLETED;
    }
    return partition;
}

void step_add_notes(Step *step, NoteRecord *taken)
{
    g_ptr_array_add(step->analysis.records, taken);
    for (size_t i = 0; i < taken->n_notes; i++) {
        g_ptr_array_add(step->analysis.notes, taken->notes[i]);
        step->analysis.size += taken->notes[i]->data.len;
    }
}

void execution_absorb(Execution *execution, History *history)
{
    message_replace((void **)&execution->launch, g_steal_pointer(&history->launch));
    message_replace((void **)&execution->record, g_steal_pointer(&history->execution));
    message_replace((void **)&execution->log, g_steal_pointer(&history->log));
    g_hash_table_remove_all(execution->cursors);
    for (size_t i = 0; i < history->n_cursors; i++)
        execution_add_cursor(execution, history->cursors[i]);
    for (size_t i = 0; i < history->n_steps; i++)
        execution_add_step(execution, history->steps[i]);
    for (size_t i = 0; i < history->n_partitions; i++)
        step_add_partition(g_hash_table_lookup(execution->by_id, &history->partitions[i]->step_execution_id),
                           history->partitions[i]);
    for (size_t i = 0; i < history->n_notes; i++)
        step_add_notes(g_hash_table_lookup(execution->by_id, &history->notes[i]->step_execution_id), history->notes[i]);
    history->n_cursors = history->n_steps = history->n_partitions = history->n_notes = 0;
}

Execution *execution_find(const Core *core, uint64_t id)
{
    return g_tree_lookup(core->executions, &id);
}

void execution_set_status(Execution *execution, Status status)
{
    Core *core = execution->core;
    ExecutionInfo *info = execution->record->info;
    info->batch_status = status;
    info->last_updated_time = core->now.wall;
    core_save(core, execution->record);
    InstanceInfo *instance = execution->instance->info;
    if (instance->execution_ids[instance->n_execution_ids - 1] == info->execution_id) {
        instance->batch_status = status;
        core_save(core, execution->instance);
    }
}

static Environment *launch_environment(const Execution *execution)
{
    return g_hash_table_lookup(execution->core->options.environments, &execution->launch->execution_id);
}

JslScope *execution_scope(const Execution *execution)
{
    return jsl_scope_new(execution->job, &(JslBindings){.inputs = execution->inputs,
                                                        .environment = execution->environment,
                                                        .instance_id = execution->launch->instance_id,
                                                        .execution_id = execution_id(execution),
                                                        .job_persistent = execution->record->job_persistent});
}

void execution_use_environment(Execution *execution)
{
    const Environment *environment = launch_environment(execution);
    if (!environment) {
        execution->environment = g_strdupv(execution->core->options.environment);
        return;
    }
    Binary *packed = &execution->packed_environment;
    packed->data = g_bytes_unref_to_data(message_pack(environment), &packed->len);
    execution->environment = g_new0(char *, environment->n_variables + 1);
    for (size_t i = 0; i < environment->n_variables; i++)
        execution->environment[i] = g_strndup((char *)environment->variables[i].data, environment->variables[i].len);
}

void execution_describe(const Execution *execution, Task *task)
{
    task->execution_id = execution_id(execution);
    task->instance_id = execution->launch->instance_id;
    task->bundle_hash = execution->launch->bundle_hash;
    task->directory = execution->launch->origin->directory;
    task->inputs = execution->inputs;
    task->environment = execution->packed_environment;
    task->has_environment = task->environment.len > 0;
    task->job_status = execution->record->info->batch_status;
}

void execution_note_worker(Execution *execution, const Worker *worker)
{
    GArray *sessions = execution->worker_sessions;
    for (guint i = sessions->len; i-- > 0;)
        if (g_array_index(sessions, uint64_t, i) == worker->session)
            return;
    g_array_append_val(sessions, worker->session);
}

void execution_show_exit_status(const Execution *execution, char **field, const char *exit_status)
{
    set_string(field, exit_status);
    mask_field(field, execution->inputs);
}

char *step_exit_status(const Step *step)
{
    char *set = step->record->scopes->step_exit_status;
    return set ? set : step->record->info->exit_status;
}

static int lowest_partition_first(const void *left, const void *right)
{
    uint32_t a = (*(PartitionInfo *const *)left)->partition, b = (*(PartitionInfo *const *)right)->partition;
    return (a > b) - (a < b);
}

/* By way of the workers, whose number does not grow with the step's size. */
static void add_partitions_at_work(const Step *step, StepInfo *view)
{
    enum { MOST_IN_BRIEF = 16 };
    g_autoptr(GPtrArray) at_work = g_ptr_array_new();
    FOR_EACH (const Worker, worker, step->execution->core->scheduler.workers)
        FOR_EACH (const Work, work, worker->work)
            if (work->lane == &step->lane && work->kind == TASK__KIND__RUN)
                g_ptr_array_add(at_work, ((const Partition *)work->owner)->record->info);
    g_ptr_array_sort(at_work, lowest_partition_first);
    for (guint i = 0; i < MIN(at_work->len, MOST_IN_BRIEF); i++)
        APPEND(view, partitions, message_copy(at_work->pdata[i]));
}

static bool is_all_committed(const Step *step)
{
    FOR_EACH (const Partition, partition, step->partitions) {
        const Checkpoint *checkpoint = partition->record->share->checkpoint;
        if (!checkpoint || !checkpoint->finished)
            return false;
    }
    return step->partitions->len > 0;
}

StepInfo *step_view(const Step *step, bool brief)
{
    StepInfo *view = message_copy(step->record->info);
    view->has_all_committed = view->batch_status == STATUS__FAILED;
    view->all_committed = view->has_all_committed && is_all_committed(step);
    view->progress = view->batch_status == STATUS__COMPLETED ? 1 : step->progress / MAX(step->partitions->len, 1);
    view->progress = CLAMP(view->progress, 0, 1);
    view->waiting_for = lane_describe_need(&step->lane);
    bool whole = step->record->layout == STEP_RECORD__LAYOUT__WHOLE;
    if (brief && !whole) {
        if (step->lane.running)
            add_partitions_at_work(step, view);
        return view;
    }
    FOR_EACH (const Partition, partition, step->partitions) {
        if (whole)
            view->worker = g_strdup(partition->record->info->worker);
        else if (!partition->record->inherited)
            APPEND(view, partitions, message_copy(partition->record->info));
    }
    return view;
}

char *execution_describe_wait(const Execution *execution)
{
    const ExecutionInfo *info = execution->record->info;
    if (info->batch_status == STATUS__STARTING && execution->concurrency != JSL_NO_LIMIT)
        return g_strdup_printf("its turn, since the batch.concurrency of \"%s\" is %" G_GINT64_FORMAT, info->job_name,
                               execution->concurrency);
    if (execution->slots_in_use)
        return NULL;
    FOR_EACH (const Step, step, execution->active)
        if (lane_startable(&step->lane))
            return lane_describe_wait(&step->lane);
    return NULL;
}

ExecutionInfo *execution_view(const Execution *execution, bool brief)
{
    ExecutionInfo *view = message_copy(execution->record->info);
    view->waiting_for = execution_describe_wait(execution);
    FOR_EACH (const Step, step, execution->steps)
        if (step->record->execution_id == view->execution_id && !step->record->skipped)
            APPEND(view, steps, step_view(step, brief && status_is_running(view->batch_status)));
    return view;
}
