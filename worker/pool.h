/* pool.h: a worker's executor processes. Each serves one execution, so that a crash or a leak costs no other job. */
#pragma once
#include <sys/types.h>

#include "common/channel.h"
#include "worker/bundles.h"

typedef struct {
    pid_t pid;
    Channel channel;
    int output;            /* its stdout and stderr; -1 once they are closed */
    GString *partial;      /* a line of output that has not ended yet */
    uint64_t execution_id; /* 0 while it is a spare */
    bool resident;         /* it holds job-scoped artifacts, so it stays until the execution ends */
    bool retired;
    CachedBundle *bundle;
    Inputs *inputs;          /* of its execution, to mask what it prints between tasks */
    struct Attempt *attempt; /* NULL while idle */
} Executor;

typedef struct {
    GPtrArray *executors; /* the least recently used first */
    unsigned slots;
} Pool;

/* Starts a few spares, which cost next to nothing if the process has no threads yet. */
Pool pool_start(unsigned slots);

/* Sends the task to an idle executor of its execution, or to a fresh one. */
Executor *pool_start_task(Pool *pool, Task *task, CachedBundle *bundle, bool paused, GError **error);

/* Has a fresh executor ready, so that the next job does not wait for one to start. */
void pool_keep_spare(Pool *pool);

/* Lets the idle executors of that execution exit. */
void pool_release(Pool *pool, uint64_t execution_id);

/* An executor that has ended, with all its children, or NULL. Pass it to pool_forget(). */
Executor *pool_reap(Pool *pool, int *wait_status);
void pool_forget(Pool *pool, Executor *executor);

/* Kills them all, and waits. */
void pool_clear(Pool *pool);

void executor_kill(Executor *executor);

/* Whether a signal has stopped it. One that a debugger holds does not count. */
bool executor_is_frozen(const Executor *executor);

/* The whole lines that it has printed, with line breaks between them, or NULL. */
char *executor_read_output(Executor *executor, bool partial_too);
