#include "coordinator/requests.h"

#include "common/refusals.h"
#include "coordinator/activity.h"
#include "coordinator/capacity.h"
#include "coordinator/launch.h"
#include "coordinator/lifecycle.h"
#include "coordinator/outline.h"
#include "coordinator/overview.h"
#include "coordinator/purge.h"
#include "coordinator/vault.h"
#include "coordinator/workers.h"

enum { SHUT_DOWN_GRACE = 5000, SWEEP_PATIENCE = 1000 };

static void send_refusal(Core *core, const Query *query, Response__Outcome outcome, const char *error_class,
                         char *taken)
{
    g_autoptr(Response) response = message_new(&response__descriptor);
    response->id = query->request->id;
    response->outcome = outcome;
    response->error_class = g_strdup(error_class);
    response->message = taken;
    core_send(core, query->peer, response);
}

bool request_refuse(Core *core, const Query *query, Response__Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_refusal(core, query, outcome, NULL, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return false;
}

/* The request names something that is not there. Always returns false. */
G_GNUC_PRINTF(3, 4) static bool refuse_unknown(Core *core, const Query *query, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_refusal(core, query, RESPONSE__OUTCOME__REFUSED, ERROR_UNKNOWN, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return false;
}

static void reply(Core *core, const Query *query, Response *response)
{
    response->id = query->request->id;
    core_respond(core, query->peer, response);
}

static bool has_history(Core *core, const Query *query)
{
    return query->findings->history ||
           refuse_unknown(core, query, "there is no execution " ID, query->request->execution_id);
}

static bool has_deployment(Core *core, const Query *query)
{
    const char *name = query->request->name;
    if (!query->findings->dossier)
        send_refusal(core, query, RESPONSE__OUTCOME__INVALID, ERROR_NOT_DEPLOYED,
                     g_strdup_printf("no job is deployed as \"%s\"", name ? name : ""));
    return query->findings->dossier;
}

/* NULL, after a refusal, if there is none. */
static Execution *stored_execution(Core *core, const Query *query)
{
    if (!has_history(core, query))
        return NULL;
    Execution *execution = execution_new(core);
    execution_absorb(execution, query->findings->history);
    return execution;
}

static void show_stored(Core *core, const Query *query)
{
    g_autoptr(Execution) execution = stored_execution(core, query);
    if (execution)
        lifecycle_await(execution, query->peer, query->request, 0);
}

static void show_activity(Core *core, const Query *query, const Execution *execution)
{
    g_autoptr(Response) response = message_new(&response__descriptor);
    activity_list(execution, response);
    reply(core, query, response);
}

static void show_stored_activity(Core *core, const Query *query)
{
    g_autoptr(Execution) execution = stored_execution(core, query);
    if (execution)
        show_activity(core, query, execution);
}

static void show_outline(Core *core, const Query *query)
{
    if (query->request->execution_id ? !has_history(core, query) : !has_deployment(core, query))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(JslJob) job = job_of_bundle(query->findings->dossier->bundle, &error);
    if (!job) {
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED, "%s", error->message);
        return;
    }
    outline_add(job, query->findings->listing);
    reply(core, query, query->findings->listing);
}

static void stop_stored(Core *core, const Query *query)
{
    if (!has_history(core, query))
        return;
    const ExecutionRecord *record = query->findings->history->execution;
    if (record->has_stop_request && record->stop_request == query->request->id)
        show_stored(core, query);
    else
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED,
                       "execution %" G_GUINT64_FORMAT " is not running: it is %s", query->request->execution_id,
                       status_name(record->info->batch_status));
}

static void show_log(Core *core, const Query *query)
{
    if (!has_history(core, query))
        return;
    SET_MESSAGE(query->findings->listing->execution, query->findings->history->execution->info);
    reply(core, query, query->findings->listing);
}

/* An empty list would hide a slip in the name. */
static void show_listing(Core *core, const Query *query)
{
    const char *name = query->request->name;
    Response *listing = query->findings->listing;
    if (name && !query->findings->job) {
        refuse_unknown(core, query,
                       "no job \"%s\" has been launched or deployed\nhint: List the jobs with: batchctl jobs", name);
        return;
    }
    for (size_t i = 0; i < listing->n_executions; i++) {
        const Execution *live = execution_find(core, listing->executions[i]->execution_id);
        listing->executions[i]->waiting_for = live ? execution_describe_wait(live) : NULL;
    }
    if (listing->overview)
        overview_fill(core, listing->overview);
    reply(core, query, listing);
}

static void abandon(Core *core, const Query *query)
{
    if (!has_history(core, query))
        return;
    Dossier *dossier = query->findings->dossier;
    const InstanceInfo *instance = dossier->instance->info;
    uint64_t id = query->request->execution_id, last = instance->execution_ids[instance->n_execution_ids - 1];
    if (status_is_running(instance->batch_status)) {
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED,
                       "execution %" G_GUINT64_FORMAT
                       " is still running\nhint: Stop it first: batchctl stop %" G_GUINT64_FORMAT,
                       last, last);
        return;
    }
    Execution *execution = execution_of_dossier(core, dossier, id);
    execution_set_status(execution, STATUS__ABANDONED);
    if (id == last && !execution_find(core, id) &&
        (execution->inputs = vault_open(execution->launch, core->options.storage_key, NULL))) {
        execution->job = job_of_bundle(execution->bundle, NULL);
        lifecycle_sweep(execution);
    } else {
        g_ptr_array_add(core->ended, execution);
    }
    lifecycle_await(execution, query->peer, query->request, SWEEP_PATIENCE);
}

static void recall(Core *core, const Query *query)
{
    const Request *request = query->request;
    const Dossier *dossier = query->findings->dossier;
    if (!request->execution_id && !has_deployment(core, query))
        return;
    if (request->execution_id && !(has_history(core, query) && launch_may_restart(core, query, request->execution_id)))
        return;
    Response *response = query->findings->listing;
    Launch *launch = response->launch = message_new(&launch__descriptor);
    set_binary(&launch->bundle, dossier->bundle.data, dossier->bundle.len);
    if (request->execution_id) {
        const LaunchRecord *record = query->findings->history->launch;
        g_autoptr(GError) error = NULL;
        SET_MESSAGE(launch->origin, record->origin);
        message_replace((void **)&launch->inputs, vault_open(record, core->options.storage_key, &error));
        if (error) {
            request_refuse(core, query, RESPONSE__OUTCOME__REFUSED, "%s", error->message);
            return;
        }
    }
    reply(core, query, response);
}

static bool changes_an_instance(const Request *request)
{
    return request->verb == REQUEST__VERB__LAUNCH || request->verb == REQUEST__VERB__ABANDON ||
           request->verb == REQUEST__VERB__DEPLOY || request->verb == REQUEST__VERB__RECALL ||
           request->verb == REQUEST__VERB__PURGE;
}

static void answer_from_records(Core *core, Query *query)
{
    const Request *request = query->request;
    switch (request->verb) {
    case REQUEST__VERB__LAUNCH:
        if (query->findings->repeated)
            show_stored(core, query);
        else if (!request->launch->restart_of || has_history(core, query))
            launch_decide(core, query);
        break;
    case REQUEST__VERB__DEPLOY:
        launch_deploy(core, query);
        reply(core, query, query->findings->listing);
        break;
    case REQUEST__VERB__STATUS:
        show_stored(core, query);
        break;
    case REQUEST__VERB__STOP:
        stop_stored(core, query);
        break;
    case REQUEST__VERB__ABANDON:
        abandon(core, query);
        break;
    case REQUEST__VERB__RECALL:
        recall(core, query);
        break;
    case REQUEST__VERB__PURGE:
        purge_page(core, query);
        reply(core, query, query->findings->listing);
        break;
    case REQUEST__VERB__LOGS:
        show_log(core, query);
        break;
    case REQUEST__VERB__ACTIVITY:
        show_stored_activity(core, query);
        break;
    case REQUEST__VERB__OUTLINE:
        show_outline(core, query);
        break;
    case REQUEST__VERB__OVERVIEW:
    case REQUEST__VERB__INSTANCES:
    case REQUEST__VERB__EXECUTIONS:
        show_listing(core, query);
        break;
    default:
        reply(core, query, query->findings->listing);
    }
}

void requests_answer(Core *core, Query *query)
{
    if (changes_an_instance(query->request))
        core->changing_sent = false;
    if (query->findings->damage)
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED, "%s", query->findings->damage);
    else
        answer_from_records(core, query);
    query_free(query);
}

/* One at a time, so that what each one reads is still true when it acts on it. They also wait for executions that were
 * cut off to be marked so, or a launch would find them running. */
void requests_proceed(Core *core)
{
    if (core->changing_sent || core->cut_off || !core->changing.length)
        return;
    core->changing_sent = true;
    g_ptr_array_add(core->effects.queries, g_queue_pop_head(&core->changing));
}

static void list_workers(Core *core, const Query *query)
{
    g_autoptr(Response) all = message_new(&response__descriptor);
    workers_list(core, all);
    Response page = *all;
    size_t offset = MIN(query->request->offset, all->n_workers), left = all->n_workers - offset;
    page.workers = left ? all->workers + offset : NULL;
    page.n_workers = query->request->limit ? MIN(query->request->limit, left) : left;
    reply(core, query, &page);
}

static void drain(Core *core, const Query *query)
{
    g_autoptr(Response) response = message_new(&response__descriptor);
    const char *name = query->request->name ? query->request->name : "";
    if (core->options.local)
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED,
                       "local mode needs its worker\nhint: To end it, use: batchctl down");
    else if (workers_drain(core, name, response))
        reply(core, query, response);
    else
        refuse_unknown(core, query, "there is no worker \"%s\"\nhint: See: batchctl workers", name);
}

static void shut_down(Core *core, const Query *query)
{
    if (!core->options.local) {
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED, "only local mode can be shut down from batchctl");
        return;
    }
    if (query->request->only_if_idle && !core_is_idle(core)) {
        request_refuse(core, query, RESPONSE__OUTCOME__REFUSED, "local mode has jobs running");
        return;
    }
    if (!core->shut_down_at)
        core->shut_down_at = core->now.monotonic + SHUT_DOWN_GRACE;
    lifecycle_stop_all(core, false);
    reply(core, query, &(Response)RESPONSE__INIT);
}

/* Returns false if the answer needs stored records. */
static bool answer_from_memory(Core *core, Query *query)
{
    const Request *request = query->request;
    Execution *live = execution_find(core, request->execution_id);
    switch (request->verb) {
    case REQUEST__VERB__WORKERS:
        list_workers(core, query);
        return true;
    case REQUEST__VERB__DRAIN:
        drain(core, query);
        return true;
    case REQUEST__VERB__SHUT_DOWN:
        shut_down(core, query);
        return true;
    case REQUEST__VERB__STOP:
        if (!live || !status_is_running(live->record->info->batch_status))
            return false;
        live->record->has_stop_request = true;
        live->record->stop_request = request->id;
        lifecycle_stop(live, request->force, NULL);
        lifecycle_await(live, query->peer, request, 0);
        return true;
    case REQUEST__VERB__STATUS:
        if (live)
            lifecycle_await(live, query->peer, request,
                            live->cut_off ? MAX(request->patience, SWEEP_PATIENCE) : request->patience);
        return live != NULL;
    case REQUEST__VERB__ACTIVITY:
        if (live)
            show_activity(core, query, live);
        return live != NULL;
    case REQUEST__VERB__LAUNCH:
    case REQUEST__VERB__DEPLOY:
        return !launch_identify(core, query);
    default:
        return false;
    }
}

/* Returns false if there is no room for it. */
static bool enqueue(Core *core, Query *query)
{
    bool changes = changes_an_instance(query->request);
    if (!(changes ? capacity_admits_change(core, query) : capacity_admits_read(core, query)))
        return false;
    if (changes)
        g_queue_push_tail(&core->changing, query);
    else
        g_ptr_array_add(core->effects.queries, query);
    return true;
}

void requests_hear(Core *core, GBytes *peer, Request *request)
{
    Query *query = g_new(Query, 1);
    *query = (Query){
        .peer = g_bytes_ref(peer), .request = request, .size = protobuf_c_message_get_packed_size(&request->base)};
    if (!capacity_admits(core, query) || answer_from_memory(core, query) || !enqueue(core, query))
        query_free(query);
}
