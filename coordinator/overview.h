/* overview.h: the workers' slots, and the work that waits for them. */
#pragma once
#include "coordinator/core.h"

/* Fills in all but the counts of executions, which are the store's. */
void overview_fill(const Core *core, Overview *overview);
