/* operator.h: people who want an instance completed, and launch it again until it is. */
#pragma once
#include "tests/unit/simulation/cluster.h"
#include "tests/unit/simulation/jobs.h"

/* One instance of a job, and the operator who sees to it. */
typedef struct {
    Client client;
    unsigned number;
    const JobModel *job;
    bool buggy;          /* its artifacts raise errors during the storm */
    GPtrArray *targets;  /* of Target */
    GPtrArray *calls;    /* of Task */
    GPtrArray *recorded; /* and the tasks whose end the coordinator has acknowledged */
    Request *pending;    /* repeated until it is answered */
    uint64_t execution_id;
    bool done;
} Goal;

void operators_begin(void);
void operator_start(const JobModel *job, bool buggy);
const GPtrArray *operator_goals(void);
Goal *goal_of(const Inputs *inputs);

/* A colleague sends one request about the instance, and does not wait for the answer. */
void operator_meddle(Goal *goal, Request__Verb verb);
