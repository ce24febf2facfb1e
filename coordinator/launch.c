#include "coordinator/launch.h"

#include "common/executor_process.h"
#include "common/mask.h"
#include "coordinator/lifecycle.h"
#include "coordinator/requests.h"
#include "coordinator/vault.h"
#include "coordinator/walk.h"

#define REFUSED RESPONSE__OUTCOME__REFUSED
#define INVALID RESPONSE__OUTCOME__INVALID

static void add_counted(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* The parameters come sorted by name. */
static char *instance_name(const char *job, const Inputs *inputs)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_counted(checksum, job);
    for (size_t i = 0; i < inputs->n_parameters; i++) {
        if (inputs->parameters[i]->identity) {
            add_counted(checksum, inputs->parameters[i]->name);
            add_counted(checksum, inputs->parameters[i]->identity);
        }
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static bool names_steps(Core *core, const Query *query, char **names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const JslElement *element = g_hash_table_lookup(query->job->by_id, names[i]);
        if (!element || element->kind != JSL_STEP)
            return request_refuse(core, query, INVALID, "job \"%s\" has no step \"%s\"", query->job->id, names[i]);
    }
    return true;
}

bool launch_identify(Core *core, Query *query)
{
    Request *request = query->request;
    const Launch *launch = request->launch;
    g_autoptr(GError) error = NULL;
    if (!launch || (request->verb == REQUEST__VERB__DEPLOY && !request->name))
        return request_refuse(core, query, INVALID, "the request has no job");
    if (!(query->job = job_of_bundle(launch->bundle, &error)))
        return request_refuse(core, query, INVALID, "%s", error->message);
    request->execution_id = launch->restart_of;
    query->instance_name = instance_name(query->job->id, launch->inputs);
    return names_steps(core, query, launch->skip_steps, launch->n_skip_steps) &&
           names_steps(core, query, launch->rerun_steps, launch->n_rerun_steps);
}

static const History *last_history(const Query *query)
{
    const Dossier *dossier = query->findings->dossier;
    return dossier->histories[dossier->n_histories - 1];
}

static bool is_readable(const Dossier *dossier)
{
    for (size_t i = 0; i < dossier->n_histories; i++)
        if (dossier->histories[i]->locked)
            return false;
    return true;
}

/* `again` is the outcome if the instance has completed. */
static bool may_go_on(Core *core, const Query *query, Response__Outcome again)
{
    const Dossier *dossier = query->findings->dossier;
    const InstanceInfo *instance = dossier->instance->info;
    const char *job = instance->job_name;
    uint64_t id = instance->execution_ids[instance->n_execution_ids - 1];
    Status status = instance->batch_status;
    if (status_is_running(status))
        return request_refuse(core, query, REFUSED,
                              "\"%s\" is already running with these parameters, as execution " ID
                              "\nhint: Follow it with: batchctl wait " ID,
                              job, id, id);
    const char *hint = "\nhint: To run it all over again as a new instance, launch it with --new.";
    if (status == STATUS__COMPLETED)
        return request_refuse(core, query, again,
                              "\"%s\" has already completed with these parameters, as execution " ID "%s", job, id,
                              hint);
    if (status == STATUS__ABANDONED)
        return request_refuse(core, query, REFUSED, "execution " ID " of \"%s\" was abandoned%s", id, job, hint);
    if (dossier->instance->purged || !last_history(query)->execution->info->restartable)
        return request_refuse(core, query, REFUSED, "execution " ID " is %s, and \"%s\" is not restartable%s", id,
                              status_name(status), job, hint);
    return is_readable(dossier) ||
           request_refuse(core, query, REFUSED,
                          "execution " ID " has secrets, and was stored under another coordinator.key%s", id, hint);
}

bool launch_may_restart(Core *core, const Query *query, uint64_t execution_id)
{
    uint64_t last = last_history(query)->launch->execution_id;
    if (last != execution_id)
        return request_refuse(core, query, REFUSED,
                              "execution " ID " is not the latest of its instance: execution " ID " is", execution_id,
                              last);
    return may_go_on(core, query, REFUSED);
}

static bool may_resume(Core *core, const Query *query)
{
    if (!may_go_on(core, query, RESPONSE__OUTCOME__ALREADY_COMPLETED))
        return false;
    const LaunchRecord *earlier = last_history(query)->launch;
    const Origin *was = earlier->origin, *is = query->request->launch->origin;
    if (g_strcmp0(was->job_file, is->job_file) == 0 && g_strcmp0(was->deployed_name, is->deployed_name) == 0 &&
        g_str_equal(was->directory, is->directory))
        return true;
    return request_refuse(core, query, REFUSED,
                          "execution " ID " of \"%s\" has the same parameters, but was launched as %s from %s\n"
                          "hint: Resume it with: batchctl restart " ID ". Or launch with --new for a new instance.",
                          earlier->execution_id, query->job->id, was->job_file ? was->job_file : was->deployed_name,
                          was->directory, earlier->execution_id);
}

static bool whole_number(const char *text, gint64 *number)
{
    return text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL);
}

static bool is_next_in_turn(Core *core, const Query *query)
{
    const Launch *launch = query->request->launch;
    const JobInfo *job = query->findings->job;
    gint64 last = 0, given = 0;
    if (!launch->next || !job || !whole_number(pair_find(job->last_numbers, job->n_last_numbers, launch->next), &last))
        return true;
    for (size_t i = 0; i < launch->inputs->n_parameters; i++)
        if (g_str_equal(launch->inputs->parameters[i]->name, launch->next))
            whole_number(launch->inputs->parameters[i]->value, &given);
    return (given > last && given - 1 == last) ||
           request_refuse(core, query, RESPONSE__OUTCOME__CONFLICT, "another launch took that number");
}

/* Mending a mistyped file name must not load a file twice. The standard lets a restart have any parameters, so
 * they are free where the instance began with its start, --new, and the job has not said which of them identify. */
static bool keeps_to_its_instance(Core *core, const Query *query)
{
    const LaunchRecord *earlier = last_history(query)->launch;
    uint64_t named = query->findings->named_instance;
    bool is_standard = query->findings->dossier->instance->generation && !query->job->declares_parameters;
    if (is_standard || !named || named == earlier->instance_id ||
        g_str_equal(earlier->instance_name, query->instance_name))
        return true;
    return request_refuse(core, query, REFUSED,
                          "these parameters name instance " ID " of \"%s\", but execution " ID " is of instance " ID
                          "\nhint: Give them to batchctl run, which resumes that instance unless it has completed.",
                          named, query->job->id, earlier->execution_id, earlier->instance_id);
}

static bool may_launch(Core *core, const Query *query)
{
    const Launch *launch = query->request->launch;
    const Dossier *dossier = query->findings->dossier;
    if (core->shut_down_at)
        return request_refuse(core, query, RESPONSE__OUTCOME__UNAVAILABLE, "the coordinator is shutting down");
    if (!launch->restart_of)
        return is_next_in_turn(core, query) && (launch->fresh || !dossier || may_resume(core, query));
    if (!g_str_equal(dossier->instance->info->job_name, query->job->id))
        return request_refuse(core, query, REFUSED, "execution " ID " is of job \"%s\", but its file now holds \"%s\"",
                              launch->restart_of, dossier->instance->info->job_name, query->job->id);
    return launch_may_restart(core, query, launch->restart_of) && keeps_to_its_instance(core, query);
}

static Pair *shown(const Parameter *parameter, const Inputs *inputs)
{
    g_autofree char *value = parameter->secret ? g_strdup(MASK) : mask_text(parameter->value, inputs);
    return pair_new(parameter->name, value);
}

static InstanceRecord *new_instance(Core *core, const Query *query)
{
    const Launch *launch = query->request->launch;
    InstanceRecord *instance = message_new(&instance_record__descriptor);
    instance->name = g_strdup(query->instance_name);
    instance->generation = launch->fresh ? core->options.random() : 0;
    instance->info->instance_id = ++core->repository->last_instance_id;
    instance->info->job_name = g_strdup(query->job->id);
    instance->info->create_time = core->now.wall;
    for (size_t i = 0; i < launch->inputs->n_parameters; i++)
        if (launch->inputs->parameters[i]->identity)
            APPEND(instance->info, parameters, shown(launch->inputs->parameters[i], launch->inputs));
    return instance;
}

static ExecutionRecord *new_execution(Core *core, const Query *query, const Execution *execution)
{
    const Launch *launch = query->request->launch;
    ExecutionRecord *record = message_new(&execution_record__descriptor);
    ExecutionInfo *info = record->info;
    info->execution_id = ++core->repository->last_execution_id;
    info->instance_id = execution->instance->info->instance_id;
    info->job_name = g_strdup(query->job->id);
    info->create_time = core->now.wall;
    info->launched_by = g_strdup(launch->user);
    info->restartable = true;
    for (size_t i = 0; i < launch->inputs->n_parameters; i++)
        APPEND(info, parameters, shown(launch->inputs->parameters[i], launch->inputs));
    for (size_t i = 0; i < launch->n_skip_steps; i++)
        APPEND(info, skipped_steps, g_strdup(launch->skip_steps[i]));
    for (size_t i = 0; i < launch->n_rerun_steps; i++)
        APPEND(info, rerun_steps, g_strdup(launch->rerun_steps[i]));
    if (execution->record)
        set_binary(&record->job_persistent, execution->record->job_persistent.data,
                   execution->record->job_persistent.len);
    return record;
}

static BundleRecord *store_bundle(Core *core, Binary bundle)
{
    BundleRecord *record = message_new(&bundle_record__descriptor);
    record->hash = bundle_hash(bundle.data, bundle.len);
    set_binary(&record->packed, bundle.data, bundle.len);
    core_save_and_free(core, record);
    return record;
}

static LaunchRecord *new_launch(Core *core, const Query *query, const ExecutionInfo *info, bool takes_name)
{
    const Launch *launch = query->request->launch;
    LaunchRecord *record = message_new(&launch_record__descriptor);
    record->execution_id = info->execution_id;
    record->instance_id = info->instance_id;
    record->instance_name = g_strdup(query->instance_name);
    record->takes_name = takes_name;
    record->request_id = query->request->id;
    record->bundle_hash = g_strdup(store_bundle(core, launch->bundle)->hash);
    record->local = launch->environment != NULL;
    SET_MESSAGE(record->origin, launch->origin);
    vault_store(record, launch->inputs, core->options.storage_key);
    return record;
}

static JobInfo *job_to_change(Core *core, const Query *query)
{
    JobInfo *job = query->findings->job ? g_steal_pointer(&query->findings->job) : message_new(&job_info__descriptor);
    set_string(&job->job_name, query->job->id);
    core_save_and_free(core, job);
    return job;
}

static void remember_number(JobInfo *job, const Parameter *parameter)
{
    if (parameter->secret || !whole_number(parameter->value, NULL))
        return;
    for (size_t i = 0; i < job->n_last_numbers; i++) {
        if (g_str_equal(job->last_numbers[i]->name, parameter->name)) {
            set_string(&job->last_numbers[i]->value, parameter->value);
            return;
        }
    }
    APPEND(job, last_numbers, pair_new(parameter->name, parameter->value));
}

static void count_launch(Core *core, const Query *query, const Execution *execution, bool fresh)
{
    JobInfo *job = job_to_change(core, query);
    job->instance_count += fresh;
    job->last_execution_id = execution_id(execution);
    job->last_launch_time = core->now.wall;
    /* Resuming an old instance must not wind --next back. */
    for (size_t i = 0; fresh && i < execution->inputs->n_parameters; i++)
        remember_number(job, execution->inputs->parameters[i]);
}

void launch_decide(Core *core, Query *query)
{
    Launch *launch = query->request->launch;
    if (!may_launch(core, query))
        return;
    bool fresh = !launch->restart_of && (launch->fresh || !query->findings->dossier);
    Execution *execution = fresh ? execution_new(core) : execution_of_dossier(core, query->findings->dossier, 0);
    if (fresh)
        execution->instance = new_instance(core, query);
    /* A step that is to run again may lie before the restart position. */
    g_autofree char *first = fresh || launch->n_rerun_steps ? NULL : g_strdup(execution->record->restart_at);
    message_replace((void **)&execution->record, new_execution(core, query, execution));
    message_replace((void **)&execution->launch, new_launch(core, query, execution->record->info, fresh));
    g_clear_pointer(&execution->log, message_free);
    APPEND(execution->instance->info, execution_ids, execution_id(execution));
    execution->inputs = message_copy(launch->inputs);
    set_binary(&execution->bundle, launch->bundle.data, launch->bundle.len);
    if (launch->environment)
        g_hash_table_replace(core->options.environments, g_memdup2(&execution->launch->execution_id, sizeof(uint64_t)),
                             g_steal_pointer(&launch->environment));
    count_launch(core, query, execution, fresh);
    execution->job = g_steal_pointer(&query->job);

    core_save(core, core->repository);
    core_save(core, execution->launch);
    execution_set_status(execution, STATUS__STARTING);
    walk_prepare(execution, first);
    lifecycle_start(execution);
    lifecycle_await(execution, query->peer, query->request, query->request->patience);
}

void launch_deploy(Core *core, Query *query)
{
    const char *name = query->request->name;
    store_bundle(core, query->request->launch->bundle)->deployed_as = g_strdup(name);
    JobInfo *job = job_to_change(core, query);
    for (size_t i = 0; i < job->n_deployed_as; i++)
        if (g_str_equal(job->deployed_as[i], name))
            return;
    APPEND(job, deployed_as, g_strdup(name));
}
