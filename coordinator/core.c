#include "common/collections.h"
#include "common/limits.h"
#include "coordinator/lifecycle.h"
#include "coordinator/patience.h"
#include "coordinator/requests.h"
#include "coordinator/workers.h"

typedef struct {
    void (*action)(void *subject);
    void *subject;
} AgendaItem;

void letter_free(Letter *letter)
{
    g_bytes_unref(letter->peer);
    g_bytes_unref(letter->frame);
    g_free(letter);
}

void query_free(Query *query)
{
    g_bytes_unref(query->peer);
    message_free(query->request);
    message_free(query->findings);
    g_clear_pointer(&query->job, jsl_job_free);
    g_free(query->instance_name);
    g_free(query);
}

void core_save(Core *core, void *record)
{
    if (g_hash_table_add(core->changed_set, record))
        g_ptr_array_add(core->changed, record);
}

void core_save_and_free(Core *core, void *record)
{
    core_save(core, record);
    g_ptr_array_add(core->loose, record);
}

static Letter *post(GPtrArray *letters, GBytes *peer, const void *message)
{
    Letter *letter = g_new(Letter, 1);
    *letter = (Letter){.peer = g_bytes_ref(peer), .frame = message_pack(message)};
    g_ptr_array_add(letters, letter);
    return letter;
}

void core_send(Core *core, GBytes *peer, const void *message)
{
    post(core->effects.letters, peer, message);
}

void core_respond(Core *core, GBytes *peer, const Response *response)
{
    g_autoptr(GError) error = NULL;
    Response refusal = RESPONSE__INIT;
    if (!message_check_size(response, "the answer", &error)) {
        refusal.id = response->id;
        refusal.outcome = RESPONSE__OUTCOME__REFUSED;
        refusal.message = error->message;
    }
    core_send(core, peer, error ? &refusal : response);
}

void core_send_once_replicated(Core *core, GBytes *peer, const void *message)
{
    post(core->effects.letters, peer, message)->needs_replica = core->effects.needs_replica = true;
}

void core_send_now(Core *core, GBytes *peer, const void *message)
{
    post(core->urgent, peer, message);
}

void core_later(Core *core, void (*action)(void *subject), void *subject)
{
    g_array_append_vals(core->agenda, &(AgendaItem){action, subject}, 1);
}

/* Ends every event, so that the records are always saved in a state from which the work can be taken up again. */
static void settle(Core *core)
{
    do {
        for (guint i = 0; i < core->agenda->len; i++) {
            AgendaItem item = g_array_index(core->agenda, AgendaItem, i);
            item.action(item.subject);
        }
        g_array_set_size(core->agenda, 0);
        scheduler_dispatch(core);
    } while (core->agenda->len);
    requests_proceed(core);
}

static Effects no_effects(void)
{
    return (Effects){g_ptr_array_new_with_free_func((GDestroyNotify)letter_free),
                     g_ptr_array_new_with_free_func((GDestroyNotify)query_free), false};
}

Core *core_new(const CoreOptions *options, Findings *stored, Now now)
{
    Core *core = g_new(Core, 1);
    *core = (Core){.options = *options,
                   .now = now,
                   .repository = g_steal_pointer(&stored->repository),
                   .outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .agenda = g_array_new(false, false, sizeof(AgendaItem)),
                   .changed = g_ptr_array_new(),
                   .changed_set = g_hash_table_new(NULL, NULL),
                   .loose = g_ptr_array_new_with_free_func(message_free),
                   .ended = g_ptr_array_new_with_free_func((GDestroyNotify)execution_free),
                   .ending = g_array_new(false, false, sizeof(uint64_t)),
                   .urgent = g_ptr_array_new_with_free_func((GDestroyNotify)letter_free),
                   .effects = no_effects()};
    scheduler_init(&core->scheduler);
    lifecycle_init(core);
    if (!core->repository) {
        core->repository = message_new(&repository_record__descriptor);
        core->repository->format = RECORD_FORMAT;
        core->repository->id = options->random();
        /* It is part of the key of each checkpoint's row, so even the earliest backup must have it. */
        core_save(core, core->repository);
    }
    for (size_t i = 0; i < stored->n_running; i++)
        lifecycle_recover(core, stored->running[i]);
    settle(core);
    return core;
}

void core_free(Core *core)
{
    scheduler_clear(&core->scheduler);
    lifecycle_clear(core);
    g_queue_clear_full(&core->changing, (GDestroyNotify)query_free);
    message_free(core->repository);
    g_hash_table_unref(core->outputs);
    g_array_unref(core->agenda);
    g_ptr_array_unref(core->changed);
    g_hash_table_unref(core->changed_set);
    g_ptr_array_unref(core->loose);
    g_ptr_array_unref(core->ended);
    g_array_unref(core->ending);
    g_ptr_array_unref(core->urgent);
    g_ptr_array_unref(core->effects.letters);
    g_ptr_array_unref(core->effects.queries);
    g_free(core);
}

void core_hear_worker(Core *core, GBytes *peer, FromWorker *message, Now now)
{
    core->now = now;
    workers_hear(core, peer, message);
    settle(core);
}

void core_hear_operator(Core *core, GBytes *peer, Request *request, Now now)
{
    core->now = now;
    requests_hear(core, peer, request);
    settle(core);
}

void core_hear_findings(Core *core, Query *query, Now now)
{
    core->now = now;
    requests_answer(core, query);
    settle(core);
}

void core_tick(Core *core, Now now)
{
    core->now = now;
    workers_tick(core);
    patience_tick(core);
    lifecycle_tick(core);
    settle(core);
}

void core_excuse_silence(Core *core, Now now)
{
    FOR_EACH (Worker, worker, core->scheduler.workers)
        worker->last_heard = now.monotonic;
}

GPtrArray *core_urgent_letters(Core *core)
{
    return core->urgent;
}

bool core_has_changes(const Core *core)
{
    return core->changed->len || core->effects.queries->len || core->effects.needs_replica;
}

bool core_has_effects(const Core *core)
{
    return core_has_changes(core) || core->effects.letters->len;
}

/* An environment is kept for one more group. If this one fails to be saved, the next core will need it. */
static void release_ended(Core *core)
{
    for (guint i = 0; i < core->ending->len; i++)
        g_hash_table_remove(core->options.environments, &g_array_index(core->ending, uint64_t, i));
    g_array_set_size(core->ending, 0);
    FOR_EACH (const Execution, execution, core->ended)
        g_array_append_val(core->ending, execution->launch->execution_id);
    g_ptr_array_set_size(core->ended, 0);
}

Effects core_take_effects(Core *core, void (*save)(void *data, const void *record), void *data)
{
    FOR_EACH (const void, record, core->changed)
        save(data, record);
    g_ptr_array_set_size(core->changed, 0);
    g_hash_table_remove_all(core->changed_set);
    g_ptr_array_set_size(core->loose, 0);
    release_ended(core);
    core->groups_taken++;
    Effects taken = core->effects;
    core->effects = no_effects();
    return taken;
}

void core_hear_saved(Core *core)
{
    core->groups_saved = core->groups_taken;
}

bool core_holds_secrets(const Core *core, uint64_t id)
{
    const Execution *found = execution_find(core, id);
    /* A sweep also saves steps of earlier executions, which then count as secret. */
    FOR_EACH (const Execution, ended, core->ended)
        if (execution_id(ended) == id)
            found = ended;
    return !found || !found->launch->inputs;
}

bool core_needs_resident(const Core *core)
{
    return scheduler_needs_resident(&core->scheduler);
}

bool core_is_idle(const Core *core)
{
    return g_tree_nnodes(core->executions) == 0 && !core->changing.length && !core->changing_sent &&
           !core_has_changes(core);
}

bool core_is_shutting_down(const Core *core)
{
    return core->shut_down_at != 0;
}
