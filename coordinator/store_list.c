#include "coordinator/reply.h"
#include "coordinator/store_log.h"

enum { LONGEST_PAGE = 100000 };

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
        g_autoptr(ExecutionRecord) record = reply_execution(redis);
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
        g_autoptr(InstanceRecord) record = reply_record(redis, &instance_record__descriptor);
        if (record)
            APPEND(listing, instances, g_steal_pointer(&record->info));
    }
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
        redis_send(redis, "HGET " KEY("jobs:successes") " %s", jobs[i]->job_name);
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(ExecutionRecord) last = reply_record(redis, &execution_record__descriptor);
        JobInfo *job = jobs[i];
        job->has_last_status = last != NULL;
        job->last_status = last ? last->info->batch_status : STATUS__STARTING;
        job->last_success_time = (int64_t)reply_id(redis);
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
        g_ptr_array_add(jobs, reply_unpack(redis, reply->element[i], &job_info__descriptor));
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
    g_autoptr(ExecutionRecord) record = reply_record(redis, &execution_record__descriptor);
    store_log_list(redis, request->execution_id, page.first, page.last + 1, findings->listing);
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
        counted->count = reply_count(redis);
        APPEND(listing->overview, executions, counted);
    }
}

void store_list(Redis *redis, const Request *request, Findings *findings)
{
    switch (request->verb) {
    case REQUEST__VERB__JOBS:
        list_jobs(redis, request, findings);
        add_outcomes(redis, findings->listing->jobs, findings->listing->n_jobs);
        break;
    case REQUEST__VERB__OVERVIEW:
        count_executions(redis, request->name, findings->listing);
        break;
    case REQUEST__VERB__INSTANCES:
        list_instances(redis, request, findings->listing);
        break;
    case REQUEST__VERB__EXECUTIONS:
        list_executions(redis, request, findings->listing);
        break;
    case REQUEST__VERB__LOGS:
        list_log(redis, request, findings);
        break;
    default:
        break;
    }
}
