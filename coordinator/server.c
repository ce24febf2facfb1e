#include "coordinator/server.h"

#include <signal.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/health.h"
#include "common/link.h"
#include "common/mask.h"
#include "common/program.h"
#include "coordinator/callers.h"
#include "coordinator/repository.h"
#include "coordinator/resident.h"

enum {
    LONGEST_TICK = 50,
    LEAST_REDIS_TIMEOUT = 10000,
    /* Redis is often being started at the same moment as we are, so the first tries come quickly. */
    EAGER_PERIOD = 250,
    MOST_ARRIVALS_IN_A_TURN = 256,
};

typedef struct {
    const ServerOptions *options;
    CoreOptions core_options;
    Gate gate;
    Callers callers;
    Resident resident;
    Health health;
    int signals;
    Repository *repository;
    bool errand_out;
    Core *core;      /* NULL unless we lead */
    GArray *early;   /* arrivals that wait a moment for us to lead */
    char *situation; /* why we do not, as last logged */
    Millis saved_at, renewed_at, next_bid, next_tick, last_busy, waiting_since;
    bool reaches_redis, lacks_replica, done;
    GError *fatal;
} Server;

static Now now(void)
{
    return (Now){clock_monotonic(), clock_wall()};
}

static Millis tick_length(const Server *server)
{
    return CLAMP(server->options->lease / 25, 1, LONGEST_TICK);
}

static void deliver(Server *server, Arrival *arrival)
{
    if (arrival->request)
        server->last_busy = clock_monotonic();
    callers_note(&server->callers, arrival, clock_monotonic());
    if (server->core && arrival->request)
        core_hear_operator(server->core, arrival->peer, g_steal_pointer(&arrival->request), now());
    else if (server->core)
        core_hear_worker(server->core, arrival->peer, arrival->from_worker, now());
    else if (arrival->request)
        gate_refuse(&server->gate, arrival->peer, arrival->request, RESPONSE__OUTCOME__UNAVAILABLE, server->situation);
    message_free(arrival->request);
    message_free(arrival->from_worker);
    g_bytes_unref(arrival->peer);
}

static void deliver_early(Server *server)
{
    for (guint i = 0; i < server->early->len; i++)
        deliver(server, &g_array_index(server->early, Arrival, i));
    g_array_set_size(server->early, 0);
}

static bool is_eager(const Server *server)
{
    return clock_monotonic() - server->waiting_since < EAGER_PERIOD;
}

static void receive(Server *server)
{
    Arrival arrival;
    for (int i = 0; i < MOST_ARRIVALS_IN_A_TURN && gate_receive(&server->gate, &arrival); i++) {
        if (!server->core && is_eager(server))
            g_array_append_val(server->early, arrival);
        else
            deliver(server, &arrival);
    }
}

/* What the core knew beyond Redis was never sent or acknowledged, so workers and operators will say it again. */
static void stand_by(Server *server, const char *why)
{
    if (server->core)
        server->waiting_since = clock_monotonic();
    if (server->core || !is_eager(server)) {
        if (g_strcmp0(server->situation, why) != 0)
            (server->reaches_redis ? program_log : program_warn)("%s", why);
        set_string(&server->situation, why);
        mask_field(&server->situation, NULL);
    }
    g_clear_pointer(&server->core, core_free);
    server->next_bid = clock_monotonic() + (is_eager(server) ? 1 : tick_length(server));
}

static void send_letters(Server *server, GPtrArray *letters)
{
    FOR_EACH (const Letter, letter, letters)
        gate_send(&server->gate, letter);
    g_ptr_array_set_size(letters, 0);
}

static void heed_replica(Server *server, Errand *errand)
{
    if (server->lacks_replica && errand->replicated)
        program_log("a replica of Redis is in step again");
    else if (!server->lacks_replica && !errand->replicated)
        program_warn("no replica of Redis is in step; batchlets and plain writers wait for one");
    server->lacks_replica = !errand->replicated;
    GPtrArray *letters = errand->effects.letters;
    for (guint i = letters->len; server->lacks_replica && i-- > 0;)
        if (((const Letter *)letters->pdata[i])->needs_replica)
            g_ptr_array_remove_index(letters, i);
}

static void finish_errand(Server *server)
{
    g_autoptr(Errand) errand = repository_receive(server->repository);
    if (!errand)
        return;
    server->errand_out = false;
    server->reaches_redis = !errand->error;
    if (errand->error && !g_str_equal(error_class(errand->error), "batch.transient")) {
        server->fatal = g_steal_pointer(&errand->error);
    } else if (errand->error) {
        stand_by(server, errand->error->message);
    } else if (!errand->leading) {
        resident_kill(&server->resident);
        stand_by(server, "standing by: another coordinator leads");
    } else if (errand->kind == ERRAND_LEAD) {
        program_log("leading, on %s", server->options->listen);
        g_clear_pointer(&server->situation, g_free);
        server->renewed_at = errand->sent_at;
        server->core = core_new(&server->core_options, errand->stored, now());
        callers_prompt(&server->callers, &server->gate);
        deliver_early(server);
    } else {
        if (errand->renews)
            server->renewed_at = errand->sent_at;
        core_hear_saved(server->core);
        if (errand->effects.needs_replica)
            heed_replica(server, errand);
        send_letters(server, errand->effects.letters);
        GPtrArray *queries = errand->effects.queries;
        while (queries->len)
            core_hear_findings(server->core, g_ptr_array_steal_index(queries, 0), now());
    }
}

static bool holds_secrets(const void *core, uint64_t execution_id)
{
    return core_holds_secrets(core, execution_id);
}

static void encode(void *encoder, const void *record)
{
    store_encode(encoder, record);
}

/* While one group is being saved the next one grows, so under load many changes share a sync. */
static void flush(Server *server)
{
    Core *core = server->core;
    /* While tasks keep going out that need no save, one sync in a millisecond is enough. */
    bool may_gather = core_urgent_letters(core)->len && clock_monotonic() == server->saved_at;
    send_letters(server, core_urgent_letters(core));
    bool renewal_due = clock_monotonic() - server->renewed_at >= server->options->lease / 4;
    if (server->errand_out || may_gather || (!renewal_due && !core_has_effects(core)))
        return;
    bool needs_redis = renewal_due || core_has_changes(core);
    g_autoptr(Errand) errand = errand_new(ERRAND_SAVE);
    Encoder encoder = {errand->commands, server->core_options.storage_key, holds_secrets, core};
    errand->effects = core_take_effects(core, encode, &encoder);
    errand->renews = renewal_due || errand->commands->len;
    server->errand_out = needs_redis;
    server->saved_at = errand->sent_at;
    if (needs_redis)
        repository_send(server->repository, g_steal_pointer(&errand));
    else
        send_letters(server, errand->effects.letters);
}

static void serve_as_leader(Server *server)
{
    Now time = now();
    if (time.monotonic >= server->next_tick) {
        /* A coordinator that was frozen has heard nothing, and must not blame its workers for that. */
        if (server->next_tick && time.monotonic - server->next_tick > server->options->lease / 2)
            core_excuse_silence(server->core, time);
        server->next_tick = time.monotonic + tick_length(server);
        core_tick(server->core, time);
    }
    flush(server);
    if (!server->options->local && core_needs_resident(server->core))
        resident_ensure(&server->resident, time.monotonic);
    if (!core_is_idle(server->core))
        server->last_busy = time.monotonic;
    else if (!server->errand_out && core_is_shutting_down(server->core))
        server->done = true;
}

static void serve_as_standby(Server *server)
{
    if (!is_eager(server))
        deliver_early(server);
    if (!server->errand_out && clock_monotonic() >= server->next_bid) {
        server->errand_out = true;
        repository_send(server->repository, errand_new(ERRAND_LEAD));
    }
}

static void serve_signals(Server *server)
{
    for (int number = 0; (number = program_next_signal(server->signals));) {
        if (number == SIGCHLD)
            resident_reap(&server->resident);
        else
            server->done = true;
    }
}

/* Silent until the first bid has an outcome, so that a Redis which we refuse fails the start. */
static void report_health(Server *server)
{
    const char *status = server->core ? "leading" : server->situation;
    if (status && !server->fatal)
        health_report(&server->health, server->reaches_redis, status, clock_monotonic());
}

static Millis longest_wait(const Server *server)
{
    if (server->core && !server->errand_out && core_has_effects(server->core))
        return 1;
    Millis wake_at = server->core ? server->next_tick : server->errand_out ? INT64_MAX : server->next_bid;
    return CLAMP(wake_at - clock_monotonic(), 0, LONGEST_TICK);
}

static void turn(Server *server)
{
    zsock_t *authenticator = server->gate.authenticator;
    zmq_pollitem_t items[] = {
        {zsock_resolve(server->gate.router), 0, ZMQ_POLLIN, 0},
        {NULL, repository_descriptor(server->repository), ZMQ_POLLIN, 0},
        {NULL, server->signals, ZMQ_POLLIN, 0},
        {authenticator ? zsock_resolve(authenticator) : NULL, -1, ZMQ_POLLIN, 0},
    };
    zmq_poll(items, G_N_ELEMENTS(items), longest_wait(server));
    if (items[1].revents)
        finish_errand(server);
    if (items[0].revents)
        receive(server);
    if (items[2].revents)
        serve_signals(server);
    if (items[3].revents)
        gate_authenticate(&server->gate);
    if (server->core)
        serve_as_leader(server);
    else
        serve_as_standby(server);
    if (!server->fatal)
        gate_follow_key(&server->gate, clock_monotonic(), &server->fatal);
    report_health(server);
    Millis idle_exit = server->options->idle_exit;
    server->done |= idle_exit && server->core && clock_monotonic() - server->last_busy >= idle_exit;
}

static void serve(Server *server, Redis *redis)
{
    const ServerOptions *options = server->options;
    /* One that could bind the same address on the same host has outlived the last, and need not wait out its lease. */
    g_autofree char *name = g_strdup_printf("%s %s", options->local ? "local" : g_get_host_name(), options->listen);
    g_autoptr(GHashTable) environments = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, message_free);
    server->core_options = (CoreOptions){.lease = options->lease,
                                         .local = options->local,
                                         .host = g_get_host_name(),
                                         .replicated = redis_is_replicated(redis),
                                         .storage_key = key_for_storage(options->key),
                                         .environment = environ,
                                         .environments = environments,
                                         .random = random_id,
                                         .log = program_log};
    server->repository = repository_start(redis, name, &server->core_options);
    callers_init(&server->callers, options->lease);
    server->early = g_array_new(false, false, sizeof(Arrival));
    server->last_busy = server->waiting_since = clock_monotonic();
    while (!server->done && !server->fatal)
        turn(server);
    g_clear_pointer(&server->core, core_free);
    deliver_early(server);
    repository_stop(server->repository);
    resident_stop(&server->resident);
    callers_clear(&server->callers);
    g_array_unref(server->early);
    g_free(server->situation);
}

bool server_run(const ServerOptions *options, GError **error)
{
    Server server = {.options = options,
                     .resident = {.listen = options->listen, .key_file = options->key_file},
                     .signals = program_watch_signals()};
    sockets_init();
    sockets_allow_many();
    Redis *redis = redis_new(options->redis, MAX(options->lease, LEAST_REDIS_TIMEOUT), error);
    if (!redis)
        return false;
    bool open = health_open(&server.health, options->health_socket, error) &&
                gate_open(&server.gate, options->listen, options->key, error);
    if (open)
        serve(&server, redis);
    else
        redis_free(redis);
    gate_close(&server.gate);
    health_close(&server.health);
    if (server.fatal)
        g_propagate_error(error, server.fatal);
    return open && !server.fatal;
}
