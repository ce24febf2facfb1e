/* recomputation.h: running partitions again whose staged files were found damaged. */
#pragma once
#include "coordinator/execution.h"

/* After a publisher's failure. Returns false if this cannot mend it. */
bool recomputation_start(Step *step, const Report *report);

/* Once the partitions have ended. Fails the step if they now give something else than its listeners have let pass. */
void recomputation_check(Step *step);
