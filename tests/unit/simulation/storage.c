#include "tests/unit/simulation/storage.h"

#include "tests/unit/simulation/promises.h"

static struct {
    Process process;
    uint64_t leader;
    const char *holder;
    Millis lease_end;
    RepositoryRecord *repository;
    GPtrArray *histories, *instances, *bundles, *jobs, *logs;
} stored;

static GPtrArray *record_list(void)
{
    GPtrArray *list = world_list();
    g_ptr_array_set_free_func(list, message_free);
    return list;
}

static void forget_repository(void *unused)
{
    message_free(stored.repository);
}

void storage_begin(void)
{
    stored = (typeof(stored)){.histories = record_list(),
                              .instances = record_list(),
                              .bundles = record_list(),
                              .jobs = record_list(),
                              .logs = record_list()};
    world_keep(NULL, forget_repository);
}

Process *storage_process(void)
{
    return &stored.process;
}

bool storage_bid(uint64_t token, const char *name, bool just_started)
{
    if (world.now < stored.lease_end && stored.leader != token && !(just_started && g_str_equal(stored.holder, name)))
        return false;
    stored.leader = token;
    stored.holder = name;
    stored.lease_end = world.now + LEASE;
    return true;
}

static void **numbered(GPtrArray *list, uint64_t id)
{
    if (list->len < id)
        g_ptr_array_set_size(list, (int)id);
    return &list->pdata[id - 1];
}

static History *history_to_change(uint64_t execution_id)
{
    void **place = numbered(stored.histories, execution_id);
    return *place ? *place : (*place = message_new(&history__descriptor));
}

/* Where a record sorts among those of its kind in one execution. */
static uint64_t rank(const ProtobufCMessage *record)
{
    if (record->descriptor == &cursor_record__descriptor)
        return g_str_hash(((const CursorRecord *)record)->flow);
    if (record->descriptor == &step_record__descriptor)
        return ((const StepRecord *)record)->info->step_execution_id;
    if (record->descriptor == &note_record__descriptor)
        return ((const NoteRecord *)record)->step_execution_id << 32 | ((const NoteRecord *)record)->first;
    const PartitionRecord *partition = (const PartitionRecord *)record;
    return partition->step_execution_id << 32 | partition->info->partition;
}

/* Takes out the record in that one's place, if there is one, and puts a copy of that one in if it is `wanted`. */
static void *put(void *field, size_t *count, const void *record, bool wanted)
{
    void **records = field;
    size_t at = 0;
    while (at < *count && rank(records[at]) < rank(record))
        at++;
    if (at < *count && rank(records[at]) == rank(record)) {
        message_free(records[at]);
        memmove(records + at, records + at + 1, (--*count - at) * sizeof(void *));
    }
    if (wanted) {
        records = g_renew(void *, records, *count + 1);
        memmove(records + at + 1, records + at, ((*count)++ - at) * sizeof(void *));
        records[at] = message_copy(record);
    }
    return records;
}

#define PUT(field, record, wanted)                                                 \
    do {                                                                           \
        History *history = history_to_change((record)->execution_id);              \
        history->field = put(history->field, &history->n_##field, record, wanted); \
    } while (0)

static JobInfo *find_job(const char *name)
{
    JobInfo *newest = NULL;
    FOR_EACH (JobInfo, job, stored.jobs)
        newest = g_str_equal(job->job_name, name) ? job : newest;
    return newest;
}

static void save(const void *record)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)record)->descriptor;
    trace_message("saved by", stored.holder, record);
    if (type == &partition_record__descriptor)
        PUT(partitions, (const PartitionRecord *)record, true);
    else if (type == &step_record__descriptor)
        PUT(steps, (const StepRecord *)record, true);
    else if (type == &cursor_record__descriptor)
        PUT(cursors, (const CursorRecord *)record, true);
    else if (type == &note_record__descriptor)
        PUT(notes, (const NoteRecord *)record, ((const NoteRecord *)record)->n_notes);
    else if (type == &execution_record__descriptor)
        SET_MESSAGE(history_to_change(((const ExecutionRecord *)record)->info->execution_id)->execution, record);
    else if (type == &launch_record__descriptor)
        SET_MESSAGE(history_to_change(((const LaunchRecord *)record)->execution_id)->launch, record);
    else if (type == &instance_record__descriptor)
        SET_MESSAGE(*numbered(stored.instances, ((const InstanceRecord *)record)->info->instance_id), record);
    else if (type == &repository_record__descriptor)
        SET_MESSAGE(stored.repository, record);
    else if (type == &job_info__descriptor)
        g_ptr_array_add(stored.jobs, message_copy(record));
    else if (type == &bundle_record__descriptor)
        g_ptr_array_add(stored.bundles, message_copy(record));
    else if (type == &log_record__descriptor)
        g_ptr_array_add(stored.logs, message_copy(record));
    else
        g_error("the simulated repository has no place for a %s", type->name);
}

bool storage_save(uint64_t token, const GPtrArray *records)
{
    if (token != stored.leader)
        return false;
    stored.lease_end = world.now + LEASE;
    FOR_EACH (const void, record, records) {
        promises_check_change(record);
        save(record);
    }
    FOR_EACH (const void, record, records)
        promises_check_saved(record);
    if (records->len)
        promises_check_bounds();
    return true;
}

static Dossier *find_dossier(uint64_t instance_id, bool with_bundle)
{
    Dossier *dossier = message_new(&dossier__descriptor);
    dossier->instance = message_copy(stored.instances->pdata[instance_id - 1]);
    const InstanceInfo *info = dossier->instance->info;
    for (size_t i = 0; i < info->n_execution_ids; i++)
        APPEND(dossier, histories, message_copy(storage_history(info->execution_ids[i])));
    FOR_EACH (const BundleRecord, bundle, stored.bundles)
        if (with_bundle && g_str_equal(bundle->hash, dossier->histories[dossier->n_histories - 1]->launch->bundle_hash))
            set_binary(&dossier->bundle, bundle->packed.data, bundle->packed.len);
    return dossier;
}

Findings *storage_find_running(void)
{
    Findings *findings = message_new(&findings__descriptor);
    findings->repository = message_copy(stored.repository);
    FOR_EACH (const History, history, stored.histories)
        if (status_is_running(history->execution->info->batch_status))
            APPEND(findings, running, find_dossier(history->launch->instance_id, true));
    return findings;
}

static void find_with_instance(uint64_t execution_id, bool with_bundle, Findings *findings)
{
    findings->history = message_copy(storage_history(execution_id));
    if (findings->history)
        findings->dossier = find_dossier(findings->history->launch->instance_id, with_bundle);
}

static void find_for_launch(const Query *query, Findings *findings)
{
    const Launch *launch = query->request->launch;
    uint64_t instance = 0;
    findings->job = message_copy(find_job(query->job->id));
    FOR_EACH (const History, history, stored.histories) {
        if (history->launch->request_id == query->request->id) {
            findings->repeated = true;
            findings->history = message_copy(history);
            return;
        }
        if (g_str_equal(history->launch->instance_name, query->instance_name) &&
            (history->launch->takes_name || !instance))
            instance = history->launch->instance_id;
    }
    findings->named_instance = instance;
    if (launch->restart_of)
        find_with_instance(launch->restart_of, false, findings);
    else if (instance && !launch->fresh)
        findings->dossier = find_dossier(instance, false);
}

Findings *storage_find(const Query *query)
{
    const Request *request = query->request;
    Findings *findings = message_new(&findings__descriptor);
    if (request->verb == REQUEST__VERB__LAUNCH)
        find_for_launch(query, findings);
    else if (request->verb == REQUEST__VERB__ABANDON)
        find_with_instance(request->execution_id, true, findings);
    else
        findings->history = message_copy(storage_history(request->execution_id));
    return findings;
}

const GPtrArray *storage_histories(void)
{
    return stored.histories;
}

const History *storage_history(uint64_t execution_id)
{
    return execution_id && execution_id <= stored.histories->len ? stored.histories->pdata[execution_id - 1] : NULL;
}

const StepRecord *storage_step(uint64_t execution_id, uint64_t step_execution_id)
{
    const History *history = storage_history(execution_id);
    for (size_t i = 0; history && i < history->n_steps; i++)
        if (history->steps[i]->info->step_execution_id == step_execution_id)
            return history->steps[i];
    return NULL;
}

const PartitionRecord *storage_partition(uint64_t execution_id, uint64_t step_execution_id, uint32_t partition)
{
    const History *history = storage_history(execution_id);
    for (size_t i = 0; history && i < history->n_partitions; i++)
        if (history->partitions[i]->step_execution_id == step_execution_id &&
            history->partitions[i]->info->partition == partition)
            return history->partitions[i];
    return NULL;
}

bool storage_has_logged(uint64_t execution_id, const char *start)
{
    FOR_EACH (const LogRecord, log, stored.logs)
        for (size_t i = 0; log->execution_id == execution_id && i < log->n_runs; i++)
            if (g_str_has_prefix(log->runs[i]->line->text, start))
                return true;
    return false;
}
