/* state.h: what the parts of the core share. */
#pragma once
#include "coordinator/core.h"
#include "coordinator/scheduler.h"

typedef struct Execution Execution;

struct Core {
    CoreOptions options;
    Now now;
    RepositoryRecord *repository;
    Scheduler scheduler;
    GTree *executions;   /* the live ones, by id */
    GHashTable *by_job;  /* of JobQueue, by the job's name */
    GHashTable *outputs; /* which step holds each output file */
    GQueue changing;     /* queries that change an instance; only the first is under way */
    bool changing_sent;  /* and has gone to the loop */
    unsigned cut_off;    /* executions that a crash ended, and that are not marked so yet */
    Millis shut_down_at; /* when the jobs that are still running are forced to stop; 0 until asked */

    uint64_t groups_taken, groups_saved; /* of changes */
    GArray *agenda;
    GPtrArray *changed; /* records, in order of their first change */
    GHashTable *changed_set;
    GPtrArray *loose; /* records that nothing else owns */
    GPtrArray *ended; /* executions that are kept until their records are saved */
    GArray *ending;   /* the ids of those in the group that is being saved */
    GPtrArray *urgent;
    Effects effects;
};

void core_save(Core *core, void *record);
void core_save_and_free(Core *core, void *record);
void core_send(Core *core, GBytes *peer, const void *message);
void core_send_once_replicated(Core *core, GBytes *peer, const void *message);
void core_send_now(Core *core, GBytes *peer, const void *message);

/* Sends a refusal instead if it is too large. */
void core_respond(Core *core, GBytes *peer, const Response *response);

/* Runs `action` before the event ends, but not from within the caller, so that no part is ever reentered. */
void core_later(Core *core, void (*action)(void *subject), void *subject);
