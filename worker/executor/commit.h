/* commit.h: the one commit path, for all three kinds of writer. It also opens and closes the reader and the outputs,
 * since they open at what was last committed. */
#pragma once
#include "worker/executor/cast.h"

/* A checkpoint, cheap to take. It is packed only when something is going to store it. */
typedef struct {
    Arena arena;
    uint64_t sequence;
    BatchValue reader, *outputs, totals;
    Metrics metrics;
    bool finished;
} Snapshot;

typedef struct {
    Session *session;
    const Cast *cast;
    const BatchTransactional *transactional;
    Snapshot snapshots[2], *committed, *next;
    Scopes *scopes, *next_scopes; /* the next is NULL while nothing has changed */
    Scopes *first_scopes;         /* as they were before this attempt's first chunk */
    GPtrArray *notes;             /* that the coordinator is not known to have */
    Note *next_note;
    size_t outputs_open;
    bool reader_open;
    bool may_defer;                        /* nothing can observe that a commit ends after the next chunk has begun */
    bool durable;                          /* the last commit is synced, and in the report */
    bool unsyncable;                       /* a sync has failed, so nothing since the last one can be trusted */
    uint64_t notes_reported, notes_report; /* the last sequence that has been sent, and in which report */
    Millis next_report, next_sync, sync_interval;
} Committer;

/* Takes the target's row, if it has one, and loads the checkpoint to resume from. Clear it even after a failure. */
bool committer_begin(Committer *committer, Session *session, const Cast *cast);
void committer_clear(Committer *committer);

/* The specification has the reader opened first at the start, but last after a rollback.
 * Closing closes what was opened, and raises the first error. */
bool committer_open(Committer *committer);
bool committer_reopen(Committer *committer);
bool committer_close(Committer *committer);

/* Takes the next checkpoint, with what this chunk adds to the metrics, and calls the collector. */
bool committer_prepare(Committer *committer, const Metrics *added, bool finished);

/* Commits what was prepared. `unwritten` are items for write_and_commit, or NULL; only then can it decline. */
BatchCommitted committer_commit(Committer *committer, const BatchItem *unwritten, size_t count, Millis now);

/* Commits a chunk that the writer gave back and has now written, with the checkpoint that it had. `refused` items have
 * been skipped since that was taken. */
bool committer_commit_late(Committer *committer, BatchBytes taken, size_t refused);

/* After a commit: syncs and reports if that is due. */
bool committer_report(Committer *committer, Millis now);

/* After closing: undoes the chunk, and finds out what is really committed. */
bool committer_roll_back(Committer *committer);

/* After the last closing: makes the last commit durable, or else goes back to one that is. */
bool committer_settle(Committer *committer);

/* What commit.c and commit_recovery.c need of each other. */
bool committer_resume(Committer *committer);
bool committer_revise(Committer *committer);
void committer_drop_prepared(Committer *committer);

static inline bool committer_is_plain(const Committer *committer)
{
    return committer->session->report->writer_kind == WRITER_KIND__PLAIN;
}

/* Calls a collector. NULL after raising. */
Note *collect(Instance *collector);
