/* context.h: the layouts of a running reader or writer. This is apart from layout.h, which batchctl links too. */
#pragma once
#include "worker/artifacts/fixed/layout.h"

/* Reads them from the artifact's properties, and declares them. Clear them whether or not this fails. */
bool layouts_load(BatchContext *ctx, BatchDeclared kind, Layouts *layouts);
