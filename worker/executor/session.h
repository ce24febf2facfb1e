/* session.h: what an executor knows of its execution, and of the task in hand. */
#pragma once
#include "common/arena.h"
#include "jsl/scope.h"
#include "worker/executor/fields.h"
#include "worker/executor/raise.h"
#include "worker/executor/uplink.h"

typedef struct Session {
    Uplink *uplink;
    Bundle *bundle;
    char *files;
    JslJob *job;
    GHashTable *residents; /* the job-scoped instances, by their JslArtifact */
    GHashTable *analyzed;  /* how many notes the analyzer has had, by its JslArtifact */

    Arena chunk, mark;
    uint32_t chunk_number;
    uint16_t record_slack; /* how many fields have been seen to be added to a record */

    const Task *task;
    Report *report;
    const JslElement *element; /* NULL for the job's own artifacts */
    const Share *share;        /* of a RUN */
    JslScope *job_scope;
    JslScope *scope; /* what the element's artifacts see */
    BatchAttempt attempt;
    Fields fields;
    const BatchValue *totals; /* lent by the reader, if it keeps any */
    Fault *last_error;
    bool fenced, claim_lost;
    bool (*refuse)(void *data, size_t index); /* set during a write */
    void *refuse_data;
    bool (*catch_up)(void *data); /* set while commits may be deferred */
    void *catch_up_data;
} Session;

/* Frees the chunk's memory. */
static inline void session_next_chunk(Session *session)
{
    arena_reset(&session->chunk);
    session->chunk_number++;
}

static inline bool session_in_partition(const Session *session)
{
    return session->share && session->element->partition;
}

/* Whether the error says only that a call gave way to a stop. */
static inline bool session_is_interrupted(const Session *session, const Fault *fault)
{
    return g_str_equal(fault->error_class, BATCH_INTERRUPTED) && uplink_stopping(session->uplink);
}

/* Takes the error in flight if it is such a one. Any other stays, and gives NULL. */
Fault *session_take_interruption(const Session *session);

/* Ends the task as stopped, if that takes the error. Returns whether it did. */
bool session_give_way(Session *session);

/* The step's scope as one of its partitions sees it. */
JslScope *session_share_scope(const Session *session, const Share *share);

/* Takes the error in flight as what fails the task, unless an earlier one has. */
void session_fail(Session *session);

/* Sends the report and waits until it is saved. Raises if the attempt may not go on. `ack` may be NULL. */
bool session_confirm(Session *session, Ack **ack);
