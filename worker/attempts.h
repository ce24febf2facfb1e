/* attempts.h: the tasks that a worker holds, from their arrival until the coordinator has saved their end. */
#pragma once
#include "common/clock.h"
#include "worker/log_queue.h"
#include "worker/pool.h"

typedef struct Attempt {
    Task *task;
    Executor *executor; /* NULL before its files have come, and after its end */
    Report *report;     /* the latest, or NULL */
    uint64_t acknowledged;
    Millis kill_at; /* once it is fenced */
    Millis frozen_since;
} Attempt;

typedef struct {
    const char *worker_name;
    GPtrArray *all;
    GHashTable *taken; /* the tasks that have been taken, and would not be too late if they came again */
    Millis next_pruning;
    Pool pool;
    Bundles *bundles;
    LogQueue log;
    bool paused;
    void (*send)(void *data, FromWorker *message);
    void *send_data;
} Attempts;

/* Takes the message's task, bundles, acks and ended executions. */
void attempts_obey(Attempts *attempts, ToWorker *message, Millis now);

/* Adds what a heartbeat repeats. The message lends; its arrays are in the arena. */
void attempts_describe(const Attempts *attempts, FromWorker *message, Arena *arena);

void attempts_set_paused(Attempts *attempts, bool paused);

/* Passes on what the executor has printed and reported. */
void attempts_hear(Attempts *attempts, Executor *executor);

/* Reports for the executors that have died. */
void attempts_reap(Attempts *attempts);

/* Kills the executors that are fenced and have not ended by themselves, or frozen for a lease. Forgets expired tasks.
 */
void attempts_sweep(Attempts *attempts, Millis now, Millis lease);

void attempts_clear(Attempts *attempts);
