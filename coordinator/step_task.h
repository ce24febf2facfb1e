/* step_task.h: a step's tasks other than its partitions: what each is told, and what its report changes. */
#pragma once
#include "coordinator/execution.h"

/* Submits the task of the step's phase, or the next of its sweep if it has ended. */
void step_task_submit(Step *step);

void step_describe(Step *step, Task *task);

/* For the tasks that create its reader and writers, so that all of them mean the same files and tables. */
void step_describe_context(const Step *step, Task *task);
