/* scratch.h: a hidden name under which an attempt prepares what it will then rename. */
#pragma once
#include "worker/artifacts/batchyard.h"

/* Returns a path in `folder` that is this attempt's alone. It first removes what earlier attempts of the partition left
 * there, so one that was lost and wakes finds nothing to rename. */
char *scratch_claim(BatchContext *ctx, const char *folder);
