/* jobs.h: random jobs. Each is real job XML, and beside it what its artifacts would do. */
#pragma once
#include "tests/unit/simulation/world.h"

enum { MOST_PARTITIONS = 4, MOST_ITEMS = 6 };

#define LABEL "special"

typedef enum { BATCHLET, PLAIN_WRITER, STAGED_WRITER, TRANSACTIONAL_WRITER } Body;
typedef enum { UNDIVIDED, BY_PLAN, BY_MAPPER, BY_AUTO_MAPPER } Division;

/* A chunk is one item, and so is a batchlet's run. */
typedef struct {
    char id[16];
    Body body;
    Division division;
    unsigned partitions, threads, items; /* items in each partition */
    Millis pace;                         /* the longest that an item takes */
    bool reached;                        /* by an undisturbed run */
    bool analyzer, reducer, listener;
    bool idempotent, labelled, timed;
    bool starts_again, overrides; /* two ways to start afresh in a restart */
    bool local_target;            /* that only one host can open */
    bool shared_file;             /* all instances write to one path */
} StepModel;

typedef struct {
    char id[16];
    unsigned concurrency; /* or 0 */
    bool stops_itself;
    GPtrArray *steps;
    Binary bundle;
} JobModel;

JobModel *job_invent(unsigned number);
const StepModel *job_step(const JobModel *job, const char *id);

/* Whether a lost attempt at it must not be followed by another, unasked. */
static inline bool step_is_unsafe(const StepModel *step)
{
    return step->body <= PLAIN_WRITER && !step->idempotent;
}
