/* job_call.h: calling the job's listeners, or a decider. */
#pragma once
#include "coordinator/execution.h"

/* Makes the call that the cursor's phase stands for, unless it is out, and moves the cursor on when it has ended. */
void job_call(Cursor *cursor);
