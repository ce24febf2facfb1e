/* script.h: a Lua script as an artifact. All scripts of an executor share one Lua state, each with its own globals. */
#pragma once
#include "worker/artifacts/batchyard.h"

typedef struct {
    const char *file; /* as errors name it */
    int first_line;   /* of an inline script within the job XML; else 1 */
    BatchBytes text;
    const char *element; /* its role: "reader", "listener"... */
    bool per_item;       /* it may be called for every item or chunk, so it is worth tuning the compiler for */
} ScriptSource;

/* Runs the script's top level, and returns the `self` for the functions that it puts in `artifact`: every role's table,
 * destroy, and a handler for just those methods that the script defines. NULL after batch_fail(). */
void *script_load(BatchContext *ctx, const ScriptSource *source, BatchArtifact *artifact);
