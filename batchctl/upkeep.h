/* upkeep.h: purging, for the command and for the REST API. */
#pragma once
#include "batchctl/invocation.h"
#include "common/clock.h"
#include "common/value_type.h"

/* `counts` becomes a map of how many "instances" and "executions" were deleted, in the invocation's arena. */
bool purge_history(Invocation *invocation, Millis age, BatchValue *counts, GError **error);
