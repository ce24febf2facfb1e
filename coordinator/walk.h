/* walk.h: the way through a job's graph, from its first element to its end. */
#pragma once
#include "coordinator/execution.h"

/* Makes the job's own cursor, which waits for walk_begin(). `first` is a restart position, or NULL. */
void walk_prepare(Execution *execution, const char *first);
void walk_begin(Execution *execution);

/* Goes on from the stored cursors. */
void walk_resume(Execution *execution);

/* Passes a stop, which the execution's record describes, on to all that is running. */
void walk_stop(Execution *execution);

/* Removes the staged files that no restart will publish, and then ends the execution. */
void walk_sweep(Execution *execution);

/* Safe to call at any time: it does whatever a Cursor's phase leaves to be done. */
void walk_advance(void *data);

void walk_step_ended(Step *step);
void walk_step_swept(Step *step);
