/* core.h: all the coordinator's decisions, and none of its I/O. It is given events and the time, and leaves effects.
 *
 * The loop must save the changed records as one group, then answer the queries from what is saved, and only then send
 * the letters. If it cannot, it drops the core, and makes another from what was saved. */
#pragma once
#include "common/clock.h"
#include "common/message.h"
#include "jsl/job.h"

/* The format of an id, in messages and in keys. */
#define ID "%" G_GUINT64_FORMAT

typedef struct Core Core;

typedef struct {
    Millis monotonic, wall;
} Now;

typedef struct {
    Millis lease;
    bool local;
    const char *host; /* the coordinator's own */
    bool replicated;  /* Redis may be replaced by a replica that lags */
    const uint8_t *storage_key;
    char **environment;       /* the coordinator's own */
    GHashTable *environments; /* of local launches, by execution id. They are not stored, so they outlive the core. */
    uint64_t (*random)(void);
    void (*log)(const char *format, ...) G_GNUC_PRINTF(1, 2);
} CoreOptions;

/* A packed message for a peer, which is any bytes that the loop knows it by. */
typedef struct {
    GBytes *peer, *frame;
    bool needs_replica; /* it allows what cannot be repeated: drop it unless a replica has all that is saved */
} Letter;

void letter_free(Letter *letter);

/* A request that needs stored records. */
typedef struct {
    GBytes *peer;
    Request *request;
    size_t size; /* of that, packed */
    JslJob *job; /* of a launch or a deployment */
    char *instance_name;
    Findings *findings; /* for the loop to fill in */
} Query;

void query_free(Query *query);

typedef struct {
    GPtrArray *letters, *queries;
    bool needs_replica; /* one of the letters does */
} Effects;

/* Takes what it needs from `stored`: the repository's record, if there is one, and the running executions. */
Core *core_new(const CoreOptions *options, Findings *stored, Now now);
void core_free(Core *core);

/* Events. The second takes the request, the third the query. */
void core_hear_worker(Core *core, GBytes *peer, FromWorker *message, Now now);
void core_hear_operator(Core *core, GBytes *peer, Request *request, Now now);
void core_hear_findings(Core *core, Query *query, Now now);
void core_tick(Core *core, Now now);

/* The loop has not been listening, so every worker gets a whole lease from now. */
void core_excuse_silence(Core *core, Now now);

/* Letters that need not wait for anything to be saved. The loop empties the array. */
GPtrArray *core_urgent_letters(Core *core);

bool core_has_changes(const Core *core);
bool core_has_effects(const Core *core);

/* Shows `save` each changed record, and hands over the effects. */
Effects core_take_effects(Core *core, void (*save)(void *data, const void *record), void *data);

/* Everything that has been taken is saved. Optional: it lets some tasks go out sooner. */
void core_hear_saved(Core *core);

/* For `save`: whether the execution has secrets, which its scripts may have put in any of its data. */
bool core_holds_secrets(const Core *core, uint64_t execution_id);

/* Whether it needs a worker on its own host: for job-scoped artifacts, or for chores that no other is there to do. */
bool core_needs_resident(const Core *core);

/* Whether nothing is running or being asked. */
bool core_is_idle(const Core *core);
bool core_is_shutting_down(const Core *core);
