#include "common/error.h"
#include "common/limits.h"
#include "coordinator/store.h"
#include "coordinator/vault.h"

enum { LONGEST_PAGE = 100000, PURGE_PAGE = 100 };

static void complain(Redis *redis, const char *what)
{
    GError *error = NULL;
    fail(&error, "batch.damaged", "a stored %s is damaged or missing", what);
    redis_fail(redis, error);
}

/* NULL for a nil reply. */
static void *unpack(Redis *redis, const redisReply *reply, const ProtobufCMessageDescriptor *type)
{
    void *record = reply->str ? message_unpack(type, reply->str, reply->len) : NULL;
    if (reply->str && !record)
        complain(redis, type->name);
    return record;
}

static void *receive_record(Redis *redis, const ProtobufCMessageDescriptor *type)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return unpack(redis, reply, type);
}

static uint64_t id_in(const redisReply *reply)
{
    return reply->str ? g_ascii_strtoull(reply->str, NULL, 10) : 0;
}

static uint64_t receive_id(Redis *redis)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return id_in(reply);
}

static uint64_t receive_count(Redis *redis)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return (uint64_t)reply->integer;
}

static int compare_fields(const void *left, const void *right)
{
    return strcmp((*(redisReply *const *)left)->str, (*(redisReply *const *)right)->str);
}

/* Returns false if they were locked with another key. */
static bool unlock(const Store *store, Binary *bytes)
{
    GBytes *plain = vault_unlock(bytes->data, bytes->len, store->key);
    g_free(bytes->data);
    *bytes = (Binary){0};
    if (plain)
        bytes->data = g_bytes_unref_to_data(plain, &bytes->len);
    return plain != NULL;
}

static void add_to_history(const Store *store, History *history, char kind, const redisReply *stored)
{
    Redis *redis = store->redis;
    g_autoptr(GBytes) plain = vault_unlock(stored->str, stored->len, store->key);
    history->locked |= !plain;
    if (!plain)
        return;
    redisReply value = {0};
    value.str = (char *)g_bytes_get_data(plain, &value.len);
    if (kind == 'x')
        history->execution = unpack(redis, &value, &execution_record__descriptor);
    else if (kind == 'l')
        history->launch = unpack(redis, &value, &launch_record__descriptor);
    else if (kind == 'c')
        APPEND(history, cursors, unpack(redis, &value, &cursor_record__descriptor));
    else if (kind == 's')
        APPEND(history, steps, unpack(redis, &value, &step_record__descriptor));
    else if (kind == 'p')
        APPEND(history, partitions, unpack(redis, &value, &partition_record__descriptor));
    else if (kind == 'n')
        APPEND(history, notes, unpack(redis, &value, &note_record__descriptor));
}

static History *find_history(const Store *store, uint64_t id)
{
    Redis *redis = store->redis;
    redis_send(redis, "HGETALL " KEY("execution:" ID), id);
    g_autoptr(redisReply) reply = redis_receive(redis);
    if (!reply->elements)
        return NULL;
    qsort(reply->element, reply->elements / 2, 2 * sizeof(redisReply *), compare_fields);
    History *history = message_new(&history__descriptor);
    for (size_t i = 0; i < reply->elements; i += 2)
        add_to_history(store, history, reply->element[i]->str[0], reply->element[i + 1]);
    if (history->execution && history->launch) {
        history->locked |= !unlock(store, &history->execution->job_persistent);
        /* Some of its steps would say less than none. */
        if (history->locked) {
            CLEAR_MESSAGES(history, steps);
            CLEAR_MESSAGES(history, partitions);
            CLEAR_MESSAGES(history, notes);
        }
        return history;
    }
    complain(redis, "execution");
    message_free(history);
    return NULL;
}

static void find_bundle(const Store *store, const char *hash, Dossier *dossier)
{
    Redis *redis = store->redis;
    redis_send(redis, "GET " KEY("bundle:%s"), hash);
    g_autoptr(redisReply) reply = redis_receive(redis);
    set_binary(&dossier->bundle, reply->str, reply->len);
    unlock(store, &dossier->bundle);
}

static Dossier *find_dossier(const Store *store, uint64_t instance_id, bool with_bundle)
{
    Redis *redis = store->redis;
    Dossier *dossier = message_new(&dossier__descriptor);
    redis_send(redis, "GET " KEY("instance:" ID), instance_id);
    dossier->instance = receive_record(redis, &instance_record__descriptor);
    if (dossier->instance && dossier->instance->purged)
        return dossier;
    const History *last = NULL;
    for (size_t i = 0; dossier->instance && i < dossier->instance->info->n_execution_ids; i++) {
        APPEND(dossier, histories, find_history(store, dossier->instance->info->execution_ids[i]));
        if (!(last = dossier->histories[i]))
            break;
    }
    if (!last)
        complain(redis, "instance");
    else if (with_bundle)
        find_bundle(store, last->launch->bundle_hash, dossier);
    return dossier;
}

static int compare_dossiers(const void *left, const void *right)
{
    const InstanceInfo *a = (*(Dossier *const *)left)->instance->info, *b = (*(Dossier *const *)right)->instance->info;
    return a->execution_ids[a->n_execution_ids - 1] < b->execution_ids[b->n_execution_ids - 1] ? -1 : 1;
}

static ExecutionRecord *receive_execution(Redis *redis)
{
    ExecutionRecord *record = receive_record(redis, &execution_record__descriptor);
    if (!record)
        complain(redis, "execution");
    return record;
}

static RepositoryRecord *find_repository(Redis *redis)
{
    redis_send(redis, "GET " KEY("repository"));
    g_autoptr(redisReply) reply = redis_receive(redis);
    uint32_t format = message_format(reply->str, reply->len);
    if (!reply->str || format == RECORD_FORMAT)
        return unpack(redis, reply, &repository_record__descriptor);
    GError *error = NULL;
    fail(&error, "batch.config", "the records in Redis have format %u, and this release reads format %d", format,
         RECORD_FORMAT);
    redis_fail(redis, error);
    return NULL;
}

Findings *store_find_running(const Store *store)
{
    Redis *redis = store->redis;
    Findings *findings = message_new(&findings__descriptor);
    findings->repository = find_repository(redis);
    for (Status status = STATUS__STARTING; findings->repository && status_is_running(status); status++) {
        redis_send(redis, "ZRANGE " KEY("executions::%s") " 0 -1", status_name(status));
        g_autoptr(redisReply) ids = redis_receive(redis);
        for (size_t i = 0; i < ids->elements; i++) {
            redis_send(redis, "HGET " KEY("execution:%s") " x", ids->element[i]->str);
            g_autoptr(ExecutionRecord) record = receive_execution(redis);
            if (record)
                APPEND(findings, running, find_dossier(store, record->info->instance_id, true));
        }
    }
    if (findings->n_running && redis_is_well(redis))
        qsort(findings->running, findings->n_running, sizeof(Dossier *), compare_dossiers);
    return findings;
}

typedef struct {
    uint64_t first, last;
} Page;

static Page page_of(const Request *request)
{
    uint64_t first = MIN(request->offset, INT64_MAX / 2);
    return (Page){first, first + (request->limit ? MIN(request->limit, LONGEST_PAGE) : LONGEST_PAGE) - 1};
}

static void list_executions(Redis *redis, const Request *request, Response *listing)
{
    Page page = page_of(request);
    redis_send(redis, "ZREVRANGE " KEY("executions:%s:%s") " " ID " " ID, request->name ? request->name : "",
               request->has_status ? status_name(request->status) : "", page.first, page.last);
    g_autoptr(redisReply) ids = redis_receive(redis);
    for (size_t i = 0; i < ids->elements; i++)
        redis_send(redis, "HGET " KEY("execution:%s") " x", ids->element[i]->str);
    for (size_t i = 0; i < ids->elements; i++) {
        g_autoptr(ExecutionRecord) record = receive_execution(redis);
        if (record)
            APPEND(listing, executions, g_steal_pointer(&record->info));
    }
}

static void list_instances(Redis *redis, const Request *request, Response *listing)
{
    Page page = page_of(request);
    if (request->has_instance_id)
        redis_send(redis, "ZRANGEBYSCORE " KEY("instances:") " " ID " " ID, request->instance_id, request->instance_id);
    else
        redis_send(redis, "ZREVRANGE " KEY("instances:%s") " " ID " " ID, request->name ? request->name : "",
                   page.first, page.last);
    g_autoptr(redisReply) ids = redis_receive(redis);
    for (size_t i = 0; i < ids->elements; i++)
        redis_send(redis, "GET " KEY("instance:%s"), ids->element[i]->str);
    for (size_t i = 0; i < ids->elements; i++) {
        g_autoptr(InstanceRecord) record = receive_record(redis, &instance_record__descriptor);
        if (record)
            APPEND(listing, instances, g_steal_pointer(&record->info));
    }
}

static JobInfo *find_job(Redis *redis, const char *name)
{
    redis_send(redis, "HGET " KEY("jobs") " %s", name);
    return receive_record(redis, &job_info__descriptor);
}

static int newest_job_first(const void *left, const void *right)
{
    const JobInfo *a = *(JobInfo *const *)left, *b = *(JobInfo *const *)right;
    if (a->last_execution_id != b->last_execution_id)
        return a->last_execution_id > b->last_execution_id ? -1 : 1;
    return strcmp(a->job_name, b->job_name);
}

/* Each reply is awaited only after all are asked for, so that many jobs cost no more round trips than one. */
static void add_outcomes(Redis *redis, JobInfo **jobs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        redis_send(redis, "HGET " KEY("execution:" ID) " x", jobs[i]->last_execution_id);
        redis_send(redis, "HGET " KEY("successes") " %s", jobs[i]->job_name);
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(ExecutionRecord) last = receive_record(redis, &execution_record__descriptor);
        JobInfo *job = jobs[i];
        job->has_last_status = last != NULL;
        job->last_status = last ? last->info->batch_status : STATUS__STARTING;
        job->last_success_time = (int64_t)receive_id(redis);
        /* Release 0.1 kept no successes. */
        if (!job->last_success_time && job->last_status == STATUS__COMPLETED)
            job->last_success_time = last->info->end_time;
        job->has_last_success_time = job->last_success_time != 0;
    }
}

static void list_jobs(Redis *redis, const Request *request, Findings *findings)
{
    if (request->name) {
        if (findings->job)
            APPEND(findings->listing, jobs, message_copy(findings->job));
        return;
    }
    redis_send(redis, "HVALS " KEY("jobs"));
    g_autoptr(redisReply) reply = redis_receive(redis);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(message_free);
    for (size_t i = 0; i < reply->elements; i++)
        g_ptr_array_add(jobs, unpack(redis, reply->element[i], &job_info__descriptor));
    if (!redis_is_well(redis))
        return;
    g_ptr_array_sort(jobs, newest_job_first);
    Page page = page_of(request);
    for (uint64_t i = page.first; i <= page.last && i < jobs->len; i++)
        APPEND(findings->listing, jobs, g_steal_pointer(&jobs->pdata[i]));
}

static void list_log(Redis *redis, const Request *request, Findings *findings)
{
    Page page = page_of(request);
    redis_send(redis, "HGET " KEY("execution:" ID) " x", request->execution_id);
    redis_send(redis, "LRANGE " KEY("log:" ID) " " ID " " ID, request->execution_id, page.first, page.last);
    redis_send(redis, "LLEN " KEY("log:" ID), request->execution_id);
    g_autoptr(ExecutionRecord) record = receive_record(redis, &execution_record__descriptor);
    g_autoptr(redisReply) lines = redis_receive(redis);
    findings->listing->has_log_length = true;
    findings->listing->log_length = receive_count(redis);
    for (size_t i = 0; i < lines->elements; i++)
        APPEND(findings->listing, log, unpack(redis, lines->element[i], &log_line__descriptor));
    if (record) {
        findings->history = message_new(&history__descriptor);
        findings->history->execution = g_steal_pointer(&record);
    }
}

static void count_executions(Redis *redis, const char *job, Response *listing)
{
    listing->overview = message_new(&overview__descriptor);
    for (Status status = STATUS__STARTING; status <= STATUS__ABANDONED; status++)
        redis_send(redis, "ZCARD " KEY("executions:%s:%s"), job ? job : "", status_name(status));
    for (Status status = STATUS__STARTING; status <= STATUS__ABANDONED; status++) {
        StatusCount *counted = message_new(&status_count__descriptor);
        counted->batch_status = status;
        counted->count = receive_count(redis);
        APPEND(listing->overview, executions, counted);
    }
}

static void find_files_of_execution(const Store *store, uint64_t id, Findings *findings)
{
    redis_send(store->redis, "HGET " KEY("execution:" ID) " l", id);
    LaunchRecord *launch = receive_record(store->redis, &launch_record__descriptor);
    if (!launch)
        return;
    findings->history = message_new(&history__descriptor);
    findings->history->launch = launch;
    find_bundle(store, launch->bundle_hash, findings->dossier = message_new(&dossier__descriptor));
}

static void find_with_instance(const Store *store, uint64_t execution_id, bool with_bundle, Findings *findings)
{
    findings->history = find_history(store, execution_id);
    if (findings->history)
        findings->dossier = find_dossier(store, findings->history->launch->instance_id, with_bundle);
}

static void find_for_launch(const Store *store, const Query *query, Findings *findings)
{
    Redis *redis = store->redis;
    const Request *request = query->request;
    redis_send(redis, "GET " KEY("request:" ID), request->id);
    redis_send(redis, "HGET " KEY("names") " %s", query->instance_name);
    uint64_t launched = receive_id(redis), instance = receive_id(redis);
    findings->repeated = launched != 0;
    findings->named_instance = instance;
    if (launched)
        findings->history = find_history(store, launched);
    else if (request->launch->restart_of)
        find_with_instance(store, request->launch->restart_of, false, findings);
    else if (instance && !request->launch->fresh)
        findings->dossier = find_dossier(store, instance, false);
}

static void find_deployment(const Store *store, const char *name, Findings *findings)
{
    Redis *redis = store->redis;
    redis_send(redis, "HGET " KEY("deployments") " %s", name ? name : "");
    g_autoptr(redisReply) hash = redis_receive(redis);
    if (hash->str)
        find_bundle(store, hash->str, findings->dossier = message_new(&dossier__descriptor));
}

static void find_page_to_purge(const Store *store, uint64_t after, Findings *findings)
{
    redis_send(store->redis, "ZRANGEBYSCORE " KEY("instances:") " (" ID " +inf LIMIT 0 %d", after, PURGE_PAGE);
    g_autoptr(redisReply) ids = redis_receive(store->redis);
    for (size_t i = 0; i < ids->elements; i++)
        APPEND(findings, instances, find_dossier(store, id_in(ids->element[i]), false));
}

uint64_t store_find_mark(Redis *redis)
{
    redis_send(redis, "GET " KEY("mark"));
    return receive_id(redis);
}

Findings *store_find(const Store *store, const Query *query)
{
    Redis *redis = store->redis;
    const Request *request = query->request;
    Findings *findings = message_new(&findings__descriptor);
    if (query->job || request->name)
        findings->job = find_job(redis, query->job ? query->job->id : request->name);
    switch (request->verb) {
    case REQUEST__VERB__LAUNCH:
        find_for_launch(store, query, findings);
        break;
    case REQUEST__VERB__STATUS:
    case REQUEST__VERB__STOP:
    case REQUEST__VERB__ACTIVITY:
        findings->history = find_history(store, request->execution_id);
        break;
    case REQUEST__VERB__ABANDON:
    case REQUEST__VERB__RECALL:
        if (request->execution_id)
            find_with_instance(store, request->execution_id, true, findings);
        else
            find_deployment(store, request->name, findings);
        break;
    case REQUEST__VERB__JOBS:
        list_jobs(redis, request, findings);
        add_outcomes(redis, findings->listing->jobs, findings->listing->n_jobs);
        break;
    case REQUEST__VERB__OVERVIEW:
        count_executions(redis, request->name, findings->listing);
        break;
    case REQUEST__VERB__OUTLINE:
        if (request->execution_id)
            find_files_of_execution(store, request->execution_id, findings);
        else
            find_deployment(store, request->name, findings);
        break;
    case REQUEST__VERB__INSTANCES:
        list_instances(redis, request, findings->listing);
        break;
    case REQUEST__VERB__EXECUTIONS:
        list_executions(redis, request, findings->listing);
        break;
    case REQUEST__VERB__PURGE:
        find_page_to_purge(store, request->offset, findings);
        break;
    case REQUEST__VERB__LOGS:
        list_log(redis, request, findings);
        break;
    default:
        break;
    }
    return findings;
}
