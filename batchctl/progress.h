/* progress.h: a running execution in one line. */
#pragma once
#include "common/clock.h"
#include "common/message.h"

typedef struct {
    Millis time;
    uint64_t rows;
    double share; /* of the step's work, from 0 to 1 */
} ProgressSample;

/* Starts as zeros. Speeds are measured from `older`, so that they follow the last few seconds. */
typedef struct {
    uint64_t step_execution_id;
    ProgressSample older, newer;
} Progress;

char *progress_line(Progress *progress, const ExecutionInfo *execution, Millis now);
