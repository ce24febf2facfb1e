/* activity.h: what a step remembers for operators: its counts over time, and its latest rejects. Both are bounded, and
 * live in the step's record, so that they can be shown long after it has ended. */
#pragma once
#include "coordinator/execution.h"

/* Call it when an attempt starts, and when the step's counts have changed. */
void activity_sample(Step *step);

void activity_add_reject(Step *step, const Fault *fault);

/* Adds a StepActivity for each step that has begun. */
void activity_list(const Execution *execution, Response *response);
