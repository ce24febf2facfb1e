/* execution.h: an execution in memory: its records, and what is derived from them. */
#pragma once
#include "coordinator/state.h"
#include "jsl/settings.h"

typedef struct Step Step;

typedef struct {
    Execution *execution;
    CursorRecord *record;
    Work work;
} Cursor;

typedef struct {
    Step *step;
    PartitionRecord *record;
    Work work;
} Partition;

typedef struct {
    GPtrArray *records; /* of NoteRecord */
    GPtrArray *notes;   /* all of theirs, in order */
    size_t size;        /* of their data */
    size_t done, sent;
    Scopes *scopes; /* as the analyzer has left them so far */
    Fault *error;
    bool given_up;
    Posting posting;
    Work work;
} Analysis;

struct Step {
    Execution *execution; /* the live one, even for a step of an earlier execution */
    StepRecord *record;
    Step *earlier; /* the step execution of the same name before this one */
    GPtrArray *partitions;
    bool running; /* its partitions have been submitted */
    size_t unfinished;
    double progress; /* the sum of its partitions' */
    const JslElement *element;
    JslStepSettings settings;
    char *key;
    Lane lane, chores;
    Work work;
    Analysis analysis;
};

/* A request to be answered when the execution ends, or at its deadline. */
typedef struct {
    GBytes *peer;
    uint64_t request_id;
    bool brief;
    Millis deadline;
} Waiter;

struct Execution {
    Core *core;
    InstanceRecord *instance;
    LaunchRecord *launch;
    ExecutionRecord *record;
    Inputs *inputs;
    char **environment;
    Binary packed_environment; /* of a local launch */
    Binary bundle;
    JslJob *job;
    int64_t concurrency;

    GHashTable *cursors; /* by flow; the job's own is under "" */
    GPtrArray *steps;    /* of this execution and the earlier ones of its instance, oldest first */
    GHashTable *latest;  /* the newest of those, by name */
    GHashTable *by_id;   /* and all, by step execution id */
    GPtrArray *active;   /* the steps that are running */
    GHashTable *visited; /* of JslElement */
    Lane resident_lane;
    unsigned slots_in_use, sweeping;
    bool admitted, cut_off;
    GArray *worker_sessions, *waiters;
    LogRecord *log; /* its latest lines, if it has any */
    size_t recent_log_size;
};

Execution *execution_new(Core *core);
void execution_free(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_free)

/* Takes the records of the next execution of the instance. The last one given is the one that `execution` stands for.
 */
void execution_absorb(Execution *execution, History *history);

Cursor *execution_add_cursor(Execution *execution, CursorRecord *taken);
Step *execution_add_step(Execution *execution, StepRecord *taken);
Partition *step_add_partition(Step *step, PartitionRecord *taken);
void step_add_notes(Step *step, NoteRecord *taken);

Execution *execution_find(const Core *core, uint64_t id);

static inline uint64_t execution_id(const Execution *execution)
{
    return execution->record->info->execution_id;
}

static inline bool execution_is_stopping(const Execution *execution)
{
    return execution->record->info->batch_status == STATUS__STOPPING;
}

void execution_set_status(Execution *execution, Status status);

/* Settles whose environment systemProperties falls back to: the launch's, or else the coordinator's. */
void execution_use_environment(Execution *execution);

/* What the expressions that shape the graph see. */
JslScope *execution_scope(const Execution *execution);

/* Fills in what all its tasks have in common. */
void execution_describe(const Execution *execution, Task *task);

void execution_note_worker(Execution *execution, const Worker *worker);

/* Sets an exit status that operators will see. What transitions and artifacts go by stays in the scopes, unmasked. */
void execution_show_exit_status(const Execution *execution, char **field, const char *exit_status);
char *step_exit_status(const Step *step);

/* Why it holds no slot, in words that follow "waiting for". NULL if it holds one, or wants none. */
char *execution_describe_wait(const Execution *execution);

/* Copies, for an operator or a decider. */
ExecutionInfo *execution_view(const Execution *execution, bool brief);
StepInfo *step_view(const Step *step, bool brief);
