/* remedy.h: what becomes of an error in a read, a process or a write: a skip, a retry, or the step's end. */
#pragma once
#include "jsl/settings.h"
#include "worker/executor/cast.h"

typedef enum { OPERATION_READ, OPERATION_PROCESS, OPERATION_WRITE } Operation;

typedef struct {
    Operation operation;
    Fault *fault;           /* taken */
    const BatchItem *items; /* that it concerns */
    size_t count;
    bool may_skip;
    bool may_repeat; /* without a rollback */
    bool retrying;
} Mishap;

typedef enum { REMEDY_SKIP, REMEDY_REPEAT, REMEDY_ROLL_BACK, REMEDY_NONE /* the error is raised */ } Remedy;

typedef struct {
    Session *session;
    const Listeners *listeners;
    int64_t skip_limit, retry_limit;
    bool limit_is_shared; /* between the step's partitions */
    Millis retry_delay;
    int64_t retries;
    int retries_in_a_row;  /* the chunk loop clears it when it makes progress */
    int fruitless_retries; /* of the one call that is failing; the chunk loop clears it at each commit */
} Remedies;

/* Decides, tells the listeners, counts, and waits before a retry. */
Remedy remedy_choose(Remedies *remedies, const Mishap *mishap);

/* The items' values as a list, in chunk memory. */
BatchValue items_as_list(Session *session, const BatchItem *items, size_t count);
