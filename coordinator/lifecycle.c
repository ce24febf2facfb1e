#include "coordinator/lifecycle.h"

#include "common/collections.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "coordinator/step.h"
#include "coordinator/vault.h"
#include "coordinator/walk.h"

/* The executions of one job, for batch.concurrency. */
typedef struct {
    GQueue waiting;
    int64_t running;
} JobQueue;

static int compare_ids(const void *left, const void *right, void *unused)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void job_queue_free(void *data)
{
    g_queue_clear(&((JobQueue *)data)->waiting);
    g_free(data);
}

void lifecycle_init(Core *core)
{
    core->executions = g_tree_new_full(compare_ids, NULL, NULL, (GDestroyNotify)execution_free);
    core->by_job = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, job_queue_free);
}

void lifecycle_clear(Core *core)
{
    g_tree_unref(core->executions);
    g_hash_table_unref(core->by_job);
}

JslJob *job_of_bundle(Binary bundle, GError **error)
{
    g_autoptr(Bundle) files = message_unpack(&bundle__descriptor, bundle.data, bundle.len);
    const BundleFile *file = files ? bundle_job_file(files) : NULL;
    if (!file) {
        fail(error, "batch.config", "the job's files are missing or damaged");
        return NULL;
    }
    return jsl_parse(file->path, (const char *)file->content.data, file->content.len, error);
}

Execution *execution_of_dossier(Core *core, Dossier *dossier, uint64_t last)
{
    Execution *execution = execution_new(core);
    execution->instance = g_steal_pointer(&dossier->instance);
    execution->bundle = dossier->bundle;
    dossier->bundle = (Binary){0};
    for (size_t i = 0; i < dossier->n_histories; i++)
        if (!last || dossier->histories[i]->launch->execution_id <= last)
            execution_absorb(execution, dossier->histories[i]);
    return execution;
}

static JobQueue *job_queue(const Execution *execution)
{
    GHashTable *by_job = execution->core->by_job;
    const char *name = execution->record->info->job_name;
    if (!g_hash_table_contains(by_job, name))
        g_hash_table_insert(by_job, g_strdup(name), g_new0(JobQueue, 1));
    return g_hash_table_lookup(by_job, name);
}

static void admit_waiting(void *data)
{
    JobQueue *queue = data;
    for (Execution *next = NULL; (next = g_queue_peek_head(&queue->waiting));) {
        if (next->concurrency != JSL_NO_LIMIT && queue->running >= next->concurrency)
            return;
        g_queue_pop_head(&queue->waiting);
        queue->running++;
        next->admitted = true;
        next->record->info->start_time = next->core->now.wall;
        execution_set_status(next, STATUS__STARTED);
        walk_begin(next);
    }
}

static void make_live(Execution *execution)
{
    g_tree_insert(execution->core->executions, &execution->launch->execution_id, execution);
    execution_use_environment(execution);
}

static bool read_settings(Execution *execution, GError **error)
{
    g_autoptr(JslScope) scope = execution_scope(execution);
    JslJobSettings settings;
    if (!jsl_job_settings(execution->job, scope, &settings, error))
        return false;
    execution->concurrency = settings.concurrency;
    execution->record->info->restartable = settings.restartable;
    return true;
}

static void fail_at_once(Execution *execution, const GError *error)
{
    ExecutionInfo *info = execution->record->info;
    message_replace((void **)&info->error, fault_from_error(error));
    FOR_EACH (Step, step, execution->steps) {
        if (status_is_running(step->record->info->batch_status)) {
            step->record->info->batch_status = STATUS__FAILED;
            step->record->phase = STEP_RECORD__PHASE__ENDED;
            core_save(execution->core, step->record);
        }
    }
    lifecycle_end(execution, STATUS__FAILED);
}

static void enqueue(Execution *execution)
{
    g_queue_push_tail(&job_queue(execution)->waiting, execution);
    core_later(execution->core, admit_waiting, job_queue(execution));
}

void lifecycle_start(Execution *execution)
{
    make_live(execution);
    g_autoptr(GError) error = NULL;
    if (read_settings(execution, &error))
        enqueue(execution);
    else
        fail_at_once(execution, error);
}

void lifecycle_sweep(Execution *execution)
{
    make_live(execution);
    walk_sweep(execution);
}

void lifecycle_recover(Core *core, Dossier *dossier)
{
    Execution *execution = execution_of_dossier(core, dossier, 0);
    make_live(execution);
    g_autoptr(GError) error = NULL;
    if (!(execution->job = job_of_bundle(execution->bundle, &error)) ||
        !(execution->inputs = vault_open(execution->launch, core->options.storage_key, &error)) ||
        !read_settings(execution, &error)) {
        fail_at_once(execution, error);
        return;
    }
    core->options.log("taking up execution %" G_GUINT64_FORMAT " of %s", execution_id(execution), execution->job->id);
    if (execution->record->info->batch_status == STATUS__STARTING) {
        enqueue(execution);
    } else {
        execution->admitted = true;
        job_queue(execution)->running++;
        walk_resume(execution);
    }
    /* Its environment went with the coordinator that knew it. */
    if (execution->launch->local &&
        !g_hash_table_contains(core->options.environments, &execution->launch->execution_id)) {
        execution->cut_off = true;
        core->cut_off++;
        lifecycle_stop(execution, true, fault_new("batch.lost", "the execution was cut off by a crash or a shutdown"));
    }
}

void lifecycle_stop(Execution *execution, bool force, Fault *interruption)
{
    ExecutionRecord *record = execution->record;
    if (interruption)
        message_replace((void **)&record->interruption, interruption);
    if (!status_is_running(record->info->batch_status))
        return;
    record->forced |= force;
    if (execution->admitted) {
        execution_set_status(execution, STATUS__STOPPING);
        walk_stop(execution);
        return;
    }
    g_queue_remove(&job_queue(execution)->waiting, execution);
    SET_MESSAGE(record->info->error, record->interruption);
    lifecycle_end(execution, record->interruption ? STATUS__FAILED : STATUS__STOPPED);
}

static gboolean collect(void *id, void *execution, void *list)
{
    g_ptr_array_add(list, execution);
    return false;
}

/* A copy, since an execution may end while the caller goes through them. */
static GPtrArray *live_executions(const Core *core)
{
    GPtrArray *list = g_ptr_array_new();
    g_tree_foreach(core->executions, collect, list);
    return list;
}

void lifecycle_stop_all(Core *core, bool force)
{
    g_autoptr(GPtrArray) executions = live_executions(core);
    FOR_EACH (Execution, execution, executions)
        if (!execution->record->forced)
            lifecycle_stop(execution, force, NULL);
}

static void answer(const Execution *execution, const Waiter *waiter)
{
    g_autoptr(Response) response = message_new(&response__descriptor);
    response->id = waiter->request_id;
    response->execution = execution_view(execution, waiter->brief);
    core_respond(execution->core, waiter->peer, response);
}

static void answer_waiters(Execution *execution, Millis up_to)
{
    for (guint i = execution->waiters->len; i-- > 0;) {
        const Waiter *waiter = &g_array_index(execution->waiters, Waiter, i);
        if (waiter->deadline <= up_to) {
            answer(execution, waiter);
            g_array_remove_index_fast(execution->waiters, i);
        }
    }
}

void lifecycle_await(Execution *execution, GBytes *peer, const Request *request, Millis patience)
{
    Core *core = execution->core;
    Waiter waiter = {peer, request->id, request->brief, core->now.monotonic + patience};
    if (!patience || execution_find(core, execution_id(execution)) != execution) {
        answer(execution, &waiter);
        return;
    }
    g_bytes_ref(peer);
    g_array_append_val(execution->waiters, waiter);
}

static void release_executors(Execution *execution)
{
    ToWorker message = TO_WORKER__INIT;
    message.n_ended_executions = 1;
    message.ended_executions = &execution->launch->execution_id;
    for (guint i = 0; i < execution->worker_sessions->len; i++) {
        const Worker *worker = g_hash_table_lookup(execution->core->scheduler.by_session,
                                                   &g_array_index(execution->worker_sessions, uint64_t, i));
        if (worker)
            worker_send(execution->core, worker, &message);
    }
}

void lifecycle_end(Execution *execution, Status status)
{
    Core *core = execution->core;
    ExecutionInfo *info = execution->record->info;
    if (status_is_running(info->batch_status)) {
        if (!info->exit_status)
            info->exit_status = g_strdup(status_name(status));
        info->end_time = core->now.wall;
        execution_set_status(execution, status);
        core->options.log("execution %" G_GUINT64_FORMAT " of %s is %s", info->execution_id, info->job_name,
                          status_name(status));
        job_queue(execution)->running -= execution->admitted;
        core_later(core, admit_waiting, job_queue(execution));
    }
    answer_waiters(execution, INT64_MAX);
    release_executors(execution);
    core->cut_off -= execution->cut_off;
    g_tree_steal(core->executions, &info->execution_id);
    g_ptr_array_add(core->ended, execution);
}

void lifecycle_tick(Core *core)
{
    if (core->shut_down_at && core->now.monotonic >= core->shut_down_at)
        lifecycle_stop_all(core, true);
    g_autoptr(GPtrArray) executions = live_executions(core);
    FOR_EACH (Execution, execution, executions) {
        answer_waiters(execution, core->now.monotonic);
        FOR_EACH (Step, step, execution->active)
            step_tick(step);
    }
}
