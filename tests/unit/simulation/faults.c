#include "tests/unit/simulation/faults.h"

#include "tests/unit/simulation/promises.h"
#include "tests/unit/simulation/storage.h"

typedef void (*Deal)(void);

/* A fault at a random time seldom meets a brief task. This one waits for it, and then freezes it and stops its job. */
static struct {
    bool laid;
    Task__Kind kind;
} ambush;

static Supervisor *any_worker(void)
{
    g_autoptr(GPtrArray) living = g_ptr_array_new();
    FOR_EACH (Supervisor, worker, cluster.workers)
        if (!worker->client.process.dead)
            g_ptr_array_add(living, worker);
    return any_of(living);
}

static Attempt *any_attempt(void)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    FOR_EACH (Supervisor, worker, cluster.workers)
        FOR_EACH (Attempt, attempt, worker->attempts)
            if (!attempt->executor.dead)
                g_ptr_array_add(running, attempt);
    return any_of(running);
}

static Coordinator *leader(void)
{
    FOR_EACH (Coordinator, coordinator, cluster.coordinators)
        if (coordinator->core)
            return coordinator;
    return NULL;
}

static Millis freeze(Process *process, Millis length)
{
    process->frozen_until = MAX(process->frozen_until, world.now + length);
    return length;
}

static void kill_worker(void)
{
    Supervisor *worker = any_worker();
    if (worker)
        worker_kill(worker);
}

static void drain_worker(void)
{
    Supervisor *worker = any_worker();
    if (worker && !worker->model.parent && worker->client.process.frozen_until <= world.now)
        worker_drain(worker);
}

/* Its executors freeze with it, or go on unwatched. */
static void freeze_host(Supervisor *worker)
{
    Millis length = freeze(&worker->client.process, between(1, 4 * LEASE));
    trace("FAULT: %s freezes for %" G_GINT64_FORMAT, worker->client.process.name, length);
    promises_note_blow(BLOW_TO_A_WORKER, length);
    bool whole_host = one_in(2);
    FOR_EACH (Attempt, attempt, worker->attempts)
        freeze(&attempt->executor, whole_host ? length + between(0, 2) : 0);
    if (!worker->model.resident && one_in(4))
        worker_start(&worker->model);
}

static void freeze_worker(void)
{
    Supervisor *worker = any_worker();
    if (worker)
        freeze_host(worker);
}

static void lay_ambush(void)
{
    ambush.laid = true;
    ambush.kind = one_in(2) ? TASK__KIND__PUBLISH : between(TASK__KIND__CALL, TASK__KIND__DISCARD);
}

void faults_meet(Attempt *attempt)
{
    if (!world.stormy || !ambush.laid || attempt->task->kind != ambush.kind || !one_in(3))
        return;
    ambush.laid = false;
    freeze_host(attempt->worker);
    operator_meddle(goal_of(attempt->task->inputs), REQUEST__VERB__STOP);
}

static void cut_worker_off(void)
{
    Supervisor *worker = any_worker();
    if (!worker)
        return;
    Process *process = &worker->client.process;
    Millis length = between(1, 4 * LEASE);
    trace("FAULT: %s is cut off for %" G_GINT64_FORMAT, process->name, length);
    process->cut_off_until = MAX(process->cut_off_until, world.now + length);
    promises_note_blow(BLOW_TO_A_WORKER, length);
}

static void lag_replica(void)
{
    world.replica_lags_until = world.now + between(1, 3 * LEASE);
}

static void kill_executor(void)
{
    Attempt *attempt = any_attempt();
    if (!attempt)
        return;
    trace("FAULT: an executor of %s is killed", attempt->worker->client.process.name);
    promises_note_blow(BLOW_TO_A_WORKER, 0);
    attempt->crashes = one_in(5);
    attempt_kill_executor(attempt);
}

static void freeze_executor(void)
{
    Attempt *attempt = any_attempt();
    if (attempt)
        freeze(&attempt->executor, between(1, 3 * LEASE));
}

static void crash_coordinator(void)
{
    if (leader())
        leader()->doom = between(DIES_BEFORE_SAVE, DIES_AMID_LETTERS);
}

static void freeze_coordinator(void)
{
    if (leader() && one_in(2))
        leader()->doom = FREEZES_AFTER_SAVE;
    else if (leader())
        coordinator_freeze(leader());
}

static void disconnect_repository(void)
{
    if (leader())
        leader()->disconnects = true;
}

static void stall_repository(void)
{
    Millis length = freeze(storage_process(), between(1, one_in(4) ? 14 * LEASE : 3 * LEASE));
    trace("FAULT: the repository stalls for %" G_GINT64_FORMAT, length);
    promises_note_blow(BLOW_TO_A_LETTER, length);
}

static void damage_segment(void)
{
    const Attempt *attempt = any_attempt();
    if (!attempt || !attempt->target || !attempt->target->staged)
        return;
    trace("FAULT: a segment of %s is damaged", attempt->step->id);
    attempt->target->damaged = true;
    attempt->target->pieces[between(0, attempt->step->partitions - 1)].wipes++;
}

static void stop(void)
{
    operator_meddle(any_of(operator_goals()), REQUEST__VERB__STOP);
}

static void launch_too(void)
{
    operator_meddle(any_of(operator_goals()), REQUEST__VERB__LAUNCH);
}

/* Local mode is shut down, and a cluster's worker drained. */
static void wind_down(void)
{
    operator_meddle(any_of(operator_goals()), world.local ? REQUEST__VERB__SHUT_DOWN : REQUEST__VERB__DRAIN);
}

static void abandon(void)
{
    operator_meddle(any_of(operator_goals()), REQUEST__VERB__ABANDON);
}

/* Stops are listed twice, since they have the most phases to meet. */
static const Deal kinds[] = {lay_ambush,
                             cut_worker_off,
                             lag_replica,
                             wind_down,
                             kill_worker,
                             drain_worker,
                             freeze_worker,
                             kill_executor,
                             freeze_executor,
                             crash_coordinator,
                             freeze_coordinator,
                             disconnect_repository,
                             stall_repository,
                             damage_segment,
                             stop,
                             stop,
                             launch_too,
                             abandon};

typedef struct {
    Deal drawn[G_N_ELEMENTS(kinds)];
    unsigned count, longest_lull;
} Storm;

static void strike(void *subject, void *unused)
{
    const Storm *storm = subject;
    if (!world.stormy)
        return;
    storm->drawn[between(0, storm->count - 1)]();
    after(between(0, one_in(3) ? LEASE / 50 : storm->longest_lull), NULL, strike, subject, NULL);
}

static void calm(void *unused, void *no_message)
{
    trace("the storm is over");
    world.stormy = false;
    world.calm_since = world.now;
}

static unsigned draw_odds(void)
{
    return one_in(2) ? between(10, 300) : 0;
}

void faults_begin(void)
{
    world.stormy = true;
    ambush.laid = false;
    world.weather.drop = draw_odds();
    world.weather.repeat = draw_odds();
    world.weather.late = draw_odds();
    world.weather.overtaken = draw_odds();
    Storm *storm = WORLD_NEW(Storm);
    storm->longest_lull = between(LEASE / 4, 2 * LEASE);
    unsigned rarity = between(2, 7);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (one_in(rarity))
            storm->drawn[storm->count++] = kinds[i];
    if (storm->count)
        after(between(0, LEASE), NULL, strike, storm, NULL);
    after(between(LEASE, 10 * LEASE), NULL, calm, NULL, NULL);
}
