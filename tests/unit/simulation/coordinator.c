/* The loop around the core: it saves a group, answers its queries, and only then sends its letters. */
#include "tests/unit/simulation/cluster.h"
#include "tests/unit/simulation/promises.h"
#include "tests/unit/simulation/storage.h"

enum { TICK = LEASE / 12, LONGEST_TRIP = 8 };

Cluster cluster;

typedef struct {
    Coordinator *coordinator;
    GPtrArray *records;
    Effects effects;
    bool renews, leading, broke;
    Millis sent_at;
    Mishap doom;
    Findings *stored;
} Errand;

/* A client's connection to one coordinator. */
typedef struct {
    Client *client;
    Coordinator *coordinator;
} Connection;

static Now now(void)
{
    return (Now){world.now, world.now};
}

static void errand_free(void *data)
{
    Errand *errand = data;
    g_ptr_array_unref(errand->records);
    g_clear_pointer(&errand->effects.letters, g_ptr_array_unref);
    g_clear_pointer(&errand->effects.queries, g_ptr_array_unref);
    message_free(errand->stored);
    g_free(errand);
}

static Errand *errand_new(Coordinator *coordinator)
{
    Errand errand = {coordinator, g_ptr_array_new_with_free_func(message_free), .sent_at = world.now};
    return world_keep(g_memdup2(&errand, sizeof errand), errand_free);
}

static void send_letters(GPtrArray *letters)
{
    FOR_EACH (const Letter, letter, letters) {
        if (letter->needs_replica && world.now < world.replica_lags_until)
            continue;
        Client *client = *(Client *const *)g_bytes_get_data(letter->peer, NULL);
        bool worker = g_ptr_array_find(cluster.workers, client, NULL);
        void *message = message_unpack(worker ? &to_worker__descriptor : &response__descriptor,
                                       g_bytes_get_data(letter->frame, NULL), g_bytes_get_size(letter->frame));
        transmit(&client->process, &client->process, client->hear, client, message);
        message_free(message);
    }
    g_ptr_array_set_size(letters, 0);
}

static void flush(Coordinator *coordinator);

static void stand_by(Coordinator *coordinator)
{
    if (coordinator->core) {
        trace("%s stands by", coordinator->process.name);
        promises_note_blow(BLOW_TO_A_LETTER, 0);
    }
    g_clear_pointer(&coordinator->core, core_free);
}

static void note_stranded_residents(const Coordinator *leader)
{
    FOR_EACH (const Coordinator, other, cluster.coordinators)
        if (other != leader && other->resident && !other->resident->client.process.dead)
            promises_note_blow(BLOW_TO_A_CALL, 0);
}

static void finish_errand(void *subject, void *unused)
{
    Errand *errand = subject;
    Coordinator *coordinator = errand->coordinator;
    coordinator->errand_out = false;
    if (!errand->leading) {
        if (!errand->broke && coordinator->resident)
            worker_kill(coordinator->resident);
        stand_by(coordinator);
        return;
    }
    if (errand->renews)
        coordinator->renewed_at = errand->sent_at;
    if (errand->stored) {
        trace("%s leads", coordinator->process.name);
        note_stranded_residents(coordinator);
        coordinator->core = core_new(&coordinator->options, errand->stored, now());
    } else if (errand->doom == DIES_AMID_LETTERS) {
        g_ptr_array_set_size(errand->effects.letters, (int)between(0, errand->effects.letters->len));
        send_letters(errand->effects.letters);
        coordinator_kill(coordinator);
        return;
    } else {
        core_hear_saved(coordinator->core);
        send_letters(errand->effects.letters);
        while (errand->effects.queries->len)
            core_hear_findings(coordinator->core, g_ptr_array_steal_index(errand->effects.queries, 0), now());
    }
    flush(coordinator);
}

static void come_back(Errand *errand)
{
    after(between(0, LONGEST_TRIP), &errand->coordinator->process, finish_errand, errand, NULL);
}

static void bid(void *subject, void *unused)
{
    Errand *errand = subject;
    Coordinator *coordinator = errand->coordinator;
    if (coordinator->process.dead)
        return;
    errand->leading = errand->renews =
        storage_bid(coordinator->token, coordinator->process.name, !coordinator->has_bid);
    coordinator->has_bid = true;
    errand->stored = errand->leading ? storage_find_running() : NULL;
    come_back(errand);
}

/* It may reach the repository after its sender has died. */
static void save(void *subject, void *unused)
{
    Errand *errand = subject;
    Coordinator *coordinator = errand->coordinator;
    bool arrives = errand->doom != DIES_BEFORE_SAVE && !(coordinator->disconnects && one_in(2));
    errand->leading =
        arrives && (!errand->renews || storage_save(coordinator->token, errand->records)) && !coordinator->disconnects;
    errand->broke = coordinator->disconnects;
    coordinator->disconnects = false;
    FOR_EACH (Query, query, errand->effects.queries)
        query->findings = errand->leading ? storage_find(query) : NULL;
    if (errand->doom == DIES_BEFORE_SAVE || errand->doom == DIES_AFTER_SAVE)
        coordinator_kill(coordinator);
    else if (errand->doom == FREEZES_AFTER_SAVE)
        coordinator_freeze(coordinator);
    come_back(errand);
}

static void send_errand(Errand *errand, Action action)
{
    errand->coordinator->errand_out = true;
    after(between(0, LONGEST_TRIP), storage_process(), action, errand, NULL);
}

static void add_record(void *records, const void *record)
{
    g_ptr_array_add(records, message_copy(record));
}

static void flush(Coordinator *coordinator)
{
    Core *core = coordinator->core;
    send_letters(core_urgent_letters(core));
    bool renewal_due = world.now - coordinator->renewed_at >= LEASE / 4;
    if (coordinator->errand_out || (!renewal_due && !core_has_effects(core)))
        return;
    bool needs_repository = renewal_due || core_has_changes(core);
    Errand *errand = errand_new(coordinator);
    errand->effects = core_take_effects(core, add_record, errand->records);
    errand->renews = renewal_due || errand->records->len;
    if (errand->records->len && world.stormy) {
        errand->doom = coordinator->doom;
        coordinator->doom = NO_MISHAP;
    }
    if (needs_repository)
        send_errand(errand, save);
    else
        send_letters(errand->effects.letters);
}

static void keep_resident(Coordinator *coordinator)
{
    const char *name = coordinator->process.name;
    bool present = coordinator->resident && !coordinator->resident->client.process.dead;
    if (!world.local && !present && core_needs_resident(coordinator->core))
        coordinator->resident =
            worker_start(&(WorkerModel){.name = "resident", .host = name, .resident = true, .parent = coordinator});
}

static void tick(void *subject, void *unused)
{
    Coordinator *coordinator = subject;
    after(TICK, &coordinator->process, tick, coordinator, NULL);
    if (coordinator->core) {
        if (world.now - coordinator->last_tick > LEASE / 2)
            core_excuse_silence(coordinator->core, now());
        core_tick(coordinator->core, now());
        flush(coordinator);
        keep_resident(coordinator);
        promises_check_stops();
        if (core_is_shutting_down(coordinator->core) && core_is_idle(coordinator->core) && !coordinator->errand_out)
            coordinator_kill(coordinator);
    } else if (!coordinator->errand_out) {
        send_errand(errand_new(coordinator), bid);
    }
    coordinator->last_tick = world.now;
}

static void hear_worker(Coordinator *coordinator, GBytes *peer, const Supervisor *worker, FromWorker *message)
{
    /* A late heartbeat makes a worker seem to come back, and then it is lost a second time. */
    const Process *process = &worker->client.process;
    bool silent = process->dead || world.now < MAX(process->frozen_until, process->cut_off_until);
    if (silent && message->heartbeat && worker_clock(worker) - message->clock > LEASE / 2)
        promises_note_blow(BLOW_TO_A_WORKER, 0);
    core_hear_worker(coordinator->core, peer, message, now());
}

static void hear(void *subject, void *message)
{
    const Connection *connection = subject;
    Coordinator *coordinator = connection->coordinator;
    if (!coordinator->core)
        return;
    trace_message("heard from", connection->client->process.name, message);
    g_autoptr(GBytes) peer = g_bytes_new(&connection->client, sizeof(Client *));
    if (((ProtobufCMessage *)message)->descriptor == &request__descriptor)
        core_hear_operator(coordinator->core, peer, message_copy(message), now());
    else
        hear_worker(coordinator, peer, (const Supervisor *)connection->client, message);
    flush(coordinator);
}

void client_send(Client *client, const Coordinator *only, const void *message)
{
    FOR_EACH (Coordinator, coordinator, cluster.coordinators) {
        if (coordinator->process.dead || (only && only != coordinator))
            continue;
        Connection *connection = WORLD_NEW(Connection);
        *connection = (Connection){client, coordinator};
        transmit(&client->process, &coordinator->process, hear, connection, message);
    }
}

static void coordinator_clear(void *data)
{
    Coordinator *coordinator = data;
    g_clear_pointer(&coordinator->core, core_free);
    g_hash_table_unref(coordinator->options.environments);
}

void coordinator_start(const char *name)
{
    static const uint8_t storage_key[32];
    static char *environment[] = {NULL};
    Coordinator *coordinator = WORLD_NEW(Coordinator);
    g_strlcpy(coordinator->process.name, name, sizeof coordinator->process.name);
    coordinator->token = random_id64();
    coordinator->options =
        (CoreOptions){.lease = LEASE,
                      .local = world.local,
                      .replicated = world.replicated,
                      .storage_key = storage_key,
                      .environment = environment,
                      .environments = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, message_free),
                      .random = random_id64,
                      .log = trace};
    g_ptr_array_add(cluster.coordinators, world_keep(coordinator, coordinator_clear));
    after(0, &coordinator->process, tick, coordinator, NULL);
}

static void start_again(void *name, void *unused)
{
    coordinator_start(name);
}

void coordinator_kill(Coordinator *coordinator)
{
    if (coordinator->process.dead)
        return;
    trace("FAULT: %s is killed", coordinator->process.name);
    coordinator->process.dead = true;
    Millis outage = between(1, one_in(2) ? LEASE / 10 : 2 * LEASE);
    promises_note_blow(BLOW_TO_A_LETTER, outage);
    g_clear_pointer(&coordinator->core, core_free);
    if (coordinator->resident)
        worker_kill(coordinator->resident);
    after(outage, NULL, start_again, coordinator->process.name, NULL);
}

void coordinator_freeze(Coordinator *coordinator)
{
    Millis length = between(1, 3 * LEASE);
    trace("FAULT: %s freezes for %" G_GINT64_FORMAT, coordinator->process.name, length);
    coordinator->process.frozen_until = MAX(coordinator->process.frozen_until, world.now + length);
    promises_note_blow(BLOW_TO_A_LETTER, length);
}
