#include "common/error.h"
#include "common/limits.h"
#include "coordinator/reply.h"
#include "coordinator/store.h"
#include "coordinator/vault.h"

enum { PURGE_PAGE = 100 };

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
        history->execution = reply_unpack(redis, &value, &execution_record__descriptor);
    else if (kind == 'l')
        history->launch = reply_unpack(redis, &value, &launch_record__descriptor);
    else if (kind == 'g')
        history->log = reply_unpack(redis, &value, &log_record__descriptor);
    else if (kind == 'c')
        APPEND(history, cursors, reply_unpack(redis, &value, &cursor_record__descriptor));
    else if (kind == 's')
        APPEND(history, steps, reply_unpack(redis, &value, &step_record__descriptor));
    else if (kind == 'p')
        APPEND(history, partitions, reply_unpack(redis, &value, &partition_record__descriptor));
    else if (kind == 'n')
        APPEND(history, notes, reply_unpack(redis, &value, &note_record__descriptor));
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
    reply_complain(redis, "execution");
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
    dossier->instance = reply_record(redis, &instance_record__descriptor);
    if (dossier->instance && dossier->instance->purged)
        return dossier;
    const History *last = NULL;
    for (size_t i = 0; dossier->instance && i < dossier->instance->info->n_execution_ids; i++) {
        APPEND(dossier, histories, find_history(store, dossier->instance->info->execution_ids[i]));
        if (!(last = dossier->histories[i]))
            break;
    }
    if (!last)
        reply_complain(redis, "instance");
    else if (with_bundle)
        find_bundle(store, last->launch->bundle_hash, dossier);
    return dossier;
}

static int compare_dossiers(const void *left, const void *right)
{
    const InstanceInfo *a = (*(Dossier *const *)left)->instance->info, *b = (*(Dossier *const *)right)->instance->info;
    return a->execution_ids[a->n_execution_ids - 1] < b->execution_ids[b->n_execution_ids - 1] ? -1 : 1;
}

static RepositoryRecord *find_repository(Redis *redis)
{
    redis_send(redis, "GET " KEY("repository"));
    g_autoptr(redisReply) reply = redis_receive(redis);
    uint32_t format = message_format(reply->str, reply->len);
    if (!reply->str || format == RECORD_FORMAT)
        return reply_unpack(redis, reply, &repository_record__descriptor);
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
            g_autoptr(ExecutionRecord) record = reply_execution(redis);
            if (record)
                APPEND(findings, running, find_dossier(store, record->info->instance_id, true));
        }
    }
    if (findings->n_running && redis_is_well(redis))
        qsort(findings->running, findings->n_running, sizeof(Dossier *), compare_dossiers);
    return findings;
}

static JobInfo *find_job(Redis *redis, const char *name)
{
    redis_send(redis, "HGET " KEY("jobs") " %s", name);
    return reply_record(redis, &job_info__descriptor);
}

static void find_files_of_execution(const Store *store, uint64_t id, Findings *findings)
{
    redis_send(store->redis, "HGET " KEY("execution:" ID) " l", id);
    LaunchRecord *launch = reply_record(store->redis, &launch_record__descriptor);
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
    uint64_t launched = reply_id(redis), instance = reply_id(redis);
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
        APPEND(findings, instances, find_dossier(store, reply_as_id(ids->element[i]), false));
}

uint64_t store_find_mark(Redis *redis)
{
    redis_send(redis, "GET " KEY("mark"));
    return reply_id(redis);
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
    case REQUEST__VERB__OUTLINE:
        if (request->execution_id)
            find_files_of_execution(store, request->execution_id, findings);
        else
            find_deployment(store, request->name, findings);
        break;
    case REQUEST__VERB__PURGE:
        find_page_to_purge(store, request->offset, findings);
        break;
    default:
        store_list(redis, request, findings);
    }
    return findings;
}
