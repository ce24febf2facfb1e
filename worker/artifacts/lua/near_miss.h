/* near_miss.h: a function that a script leaves out does nothing, and so does one whose name is misspelt. */
#pragma once
#include "worker/artifacts/lua/script.h"

/* Logs a warning for each of the script's `functions`, which end with NULL, that seems meant for the engine to call. */
void near_miss_warn(BatchContext *ctx, const ScriptSource *source, const char *const *functions);
