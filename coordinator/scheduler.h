/* scheduler.h: queues work, hands it to workers, and follows each attempt to its end. */
#pragma once
#include "coordinator/core.h"

typedef struct Work Work;

typedef struct {
    char *name;
    uint64_t session;
    int64_t started;
    Heartbeat *heartbeat; /* the last; NULL for one that is known only from stored postings */
    GBytes *peer;
    Millis last_heard, join_time;
    Millis clock; /* its own, when it sent what we last heard */
    GPtrArray *work;
    unsigned busy; /* slots */
    bool draining;
    uint64_t last_log; /* the number of the last batch taken */
    GList free_link;
} Worker;

typedef enum {
    LANE_SLOT,     /* takes a slot */
    LANE_CHORE,    /* brief, so it needs no free slot */
    LANE_RESIDENT, /* runs on the coordinator's host */
    LANE_KINDS,
} LaneKind;

/* Work that has the same needs, in order. */
typedef struct {
    LaneKind kind;
    struct Execution *execution;
    GQueue waiting;
    unsigned running, most; /* most is 0 for no limit */
    char **labels;
    const char *host;
    bool permits;  /* its runs may be allowed to begin without asking */
    bool stages;   /* one of its runs has had a staged writer, so the rest are presumed to */
    bool stranded; /* its chores found no worker, so the coordinator's own may do them */
    Millis starved_since, last_start;
    GList link;
} Lane;

/* What the owner of a piece of work does. */
typedef struct {
    /* The task lends; arrays may go in the arena. */
    void (*describe)(Work *work, Task *task, Arena *arena);
    /* A report from a running attempt. May change the verdict. Optional. */
    void (*progress)(Work *work, Report *report, Ack *ack, Arena *arena);
    /* Called once for each submission. Where the attempt never reported, the report is made up, and `crashed`. */
    void (*end)(Work *work, Report *report);
} WorkType;

struct Work {
    const WorkType *type;
    void *owner;
    Posting *posting;
    void *record; /* that holds the posting; NULL if attempts need not be remembered */

    Lane *lane; /* NULL unless it is waiting or running */
    Task__Kind kind;
    Worker *worker;
    bool stopping;
    bool adopted;           /* from an earlier core, which may not have lived to send its task */
    unsigned misses;        /* since it last ended in another way than by a loss */
    Millis permitted_until; /* by that clock too; 0 if it has to ask */
    uint64_t permit_group;  /* of changes, in which that is saved */
    uint64_t sent_by;       /* its task has surely left once the loop has taken this many groups */
    Millis listed_at;       /* the worker's clock in the last heartbeat heard that named it */
    GList link;
};

typedef struct {
    GPtrArray *workers; /* in order of joining */
    GHashTable *by_session, *by_attempt;
    GQueue free_workers;
    GQueue lanes[LANE_KINDS]; /* those with work that may start */
    unsigned resident_work;
} Scheduler;

void scheduler_init(Scheduler *scheduler);
void scheduler_clear(Scheduler *scheduler);
void scheduler_dispatch(Core *core);

/* Whether there is work for a worker on the coordinator's host. */
bool scheduler_needs_resident(const Scheduler *scheduler);

Worker *scheduler_add_worker(Core *core, const char *name, uint64_t session, int64_t started);
void scheduler_update_worker(Core *core, Worker *worker);

/* Its attempts are lost. `how` completes "worker NAME ...". */
void scheduler_remove_worker(Core *core, Worker *worker, const char *how);

/* Once all that has changed so far is saved. */
void worker_send(Core *core, const Worker *worker, ToWorker *message);

/* The slots of the workers that could take the lane's work. */
unsigned lane_slots(const Lane *lane);

/* If no worker at all could take its work, says what is needed. Otherwise NULL. */
char *lane_describe_need(const Lane *lane);

/* How many of its tasks would start if there were slots for them all. */
unsigned lane_startable(const Lane *lane);

/* What those tasks wait for: a fit worker, or a free slot. */
char *lane_describe_wait(const Lane *lane);

/* Queues it. If its posting names an attempt, as after a restart of the coordinator, adopts that instead. */
void work_submit(Work *work, Lane *lane, Task__Kind kind);

/* Puts it first in its lane, if it is waiting. */
void work_hasten(Work *work);

/* For adopted work that its worker does not list. A worker takes an attempt only once, and only until it expires. */
void work_send_again(Work *work);

/* After a LOST report: queues it again, unless it has been lost too often. */
bool work_retry(Work *work, Lane *lane);

/* Ends its attempt, if it has one, with no report and no loss, and queues it again. */
void work_requeue(Work *work);

/* Asks a running attempt to stop. Waiting work, or any with `force`, ends at once as STOPPED. */
void work_stop(Work *work, bool force);

void work_end(Work *work, Report *report);
void work_lose(Work *work, Fault *taken);

/* The same, for a task that never arrived. That says nothing against the work, so the first few do not count. */
void work_miss(Work *work, Fault *taken);

/* Ends it with a report that no worker has sent. Takes the fault, which may be NULL. */
void work_end_unreported(Work *work, Report__State state, Fault *fault);
