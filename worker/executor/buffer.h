/* buffer.h: the items of one chunk, and the reading, processing and writing of them. */
#pragma once
#include "worker/executor/commit.h"
#include "worker/executor/remedy.h"

typedef enum {
    GO_ON,
    ROLL_BACK, /* for a retry */
    RECLAIM,   /* the writer lost its row or its connection, which is nobody's error; it is raised all the same */
    FATAL,     /* the error is raised */
} Outcome;

typedef struct {
    Session *session;
    const Cast *cast;
    Committer *committer;
    Remedies remedies;
    bool retrying; /* the items of a lost chunk are being done one at a time */

    BatchItem *items;
    size_t count, capacity;
    size_t attempts;         /* reads, failed ones too */
    size_t earlier_attempts; /* of the chunk before */
    bool ended;              /* the reader has no more */
    Metrics added;           /* the read, write and filter counts, which count only once committed */
    Outcome setback;         /* of a catching up that failed, after which this chunk must not commit */
} Buffer;

void buffer_empty(Buffer *buffer);

/* Reads up to that many more items, then processes them. */
Outcome buffer_fill(Buffer *buffer, size_t wanted);

/* Lets the processor vouch for what it has given, and tells the writer whether the chunk is the last. */
Outcome buffer_settle(Buffer *buffer);

/* Writes and commits the earlier chunks that the writer had deferred and could not commit. It comes before any error of
 * this chunk is judged, so that errors are met in the same order as if none were deferred. */
Outcome buffer_catch_up(Buffer *buffer);

Outcome buffer_write(Buffer *buffer);

/* For an error in flight that a write or a commit raised. */
Outcome buffer_commit_failed(Buffer *buffer);
