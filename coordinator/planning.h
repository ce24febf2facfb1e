/* planning.h: a step's partitions, from its plan and from what earlier executions did. */
#pragma once
#include "coordinator/execution.h"

/* The earlier step execution that has work which this one must go on from, or NULL. */
const Step *planning_resumes(const Step *step);

/* Makes the partitions, or fails the step. `plan` is a mapper's or a reader's; NULL where the job has the plan. */
void planning_apply(Step *step, Plan *plan);
