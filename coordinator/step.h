/* step.h: one step execution, through its phases. */
#pragma once
#include "coordinator/execution.h"

/* What a step keeps of its earlier executions. */
typedef enum { KEEP_ALL, KEEP_PERSISTENT_DATA, KEEP_NOTHING } Inheritance;

/* Takes the settings. */
void step_start(const Cursor *cursor, const JslElement *element, JslStepSettings *settings, Inheritance kept);

/* Records that an operator has had the step passed over. */
Step *step_skip(Execution *execution, const JslElement *element);

void step_resume(Step *step);

/* With a `cause`, the step will end FAILED. */
void step_stop(Step *step, bool force, const Fault *cause);

void step_tick(Step *step);

/* For a step that has ended: starts to discard its staged files, if it has left any. */
bool step_sweep(Step *step);

/* For the step's own parts. */

/* Keeps a copy of the first fault. */
void step_fail(Step *step, const Fault *fault);

/* It will end STOPPED, unless it has failed. */
void step_note_stopped(Step *step);

/* Has the step see whether its phase is over. */
void step_poke(Step *step);

static inline bool step_is_well(const Step *step)
{
    return step->record->outcome == STATUS__COMPLETED;
}

static inline bool step_is_stopping(const Step *step)
{
    return step->record->info->batch_status == STATUS__STOPPING;
}
