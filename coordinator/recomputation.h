/* recomputation.h: running partitions again whose staged files were found damaged. */
#pragma once
#include "coordinator/execution.h"

/* After a publisher's failure. Returns false if this cannot mend it. */
bool recomputation_start(Step *step, const Report *report);

/* Whether the partitions now add up to other totals or counts than the step's listeners have seen. */
bool recomputation_changed_result(const Step *step);
