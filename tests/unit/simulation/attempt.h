/* attempt.h: a task on a model worker: what its supervisor knows of it, and the executor that performs it. */
#pragma once
#include "tests/unit/simulation/cluster.h"
#include "tests/unit/simulation/target.h"

typedef struct Attempt Attempt;

/* An executor's program is a chain of these, with time passing between them. */
typedef void (*Move)(Attempt *attempt);

struct Attempt {
    Supervisor *worker;
    Task *task;
    const StepModel *step; /* these two are NULL outside a step */
    Target *target;

    /* The supervisor's. */
    Report *latest;
    uint64_t acknowledged;
    bool has_executor, fenced;

    /* The executor's. */
    Process executor;
    Report *report;
    Move next;
    uint64_t awaited, heard; /* numbers of reports */
    bool stopping, paused, held;
    bool crashes; /* its death is an artifact's doing */
    Checkpoint *committed;
    uint64_t notes_report, notes_reported; /* the last report with a checkpoint, and that one's sequence */
    unsigned stray_writes;                 /* made since it was given up */
};

/* The supervisor's side. */
void attempt_hear_report(void *subject, void *report);
void attempt_kill_executor(Attempt *attempt);

/* The executor's side. */
void executor_begin(Attempt *attempt);
void executor_hear(void *subject, void *heard);

/* For its moves. */
void executor_then(Attempt *attempt, Millis longest, Move next);
void executor_send(Attempt *attempt);

/* Goes on once the report is acknowledged. A refusal is left as the report's error. */
void executor_ask(Attempt *attempt, Move next);

/* Returns true if the worker is paused, and then goes on once it no longer is. */
bool executor_holds(Attempt *attempt, Move next);

/* During the storm, an artifact raises an error now and then. Returns whether this one has. */
bool executor_raises(Attempt *attempt);
void executor_end(Attempt *attempt);

Millis worker_clock(const Supervisor *worker);

/* The first moves. */
void perform_run(Attempt *attempt);
void perform_call(Attempt *attempt);
void perform_analyze(Attempt *attempt);
void perform_split(Attempt *attempt);
void perform_seal(Attempt *attempt);
void perform_publish(Attempt *attempt);
void perform_discard(Attempt *attempt);
