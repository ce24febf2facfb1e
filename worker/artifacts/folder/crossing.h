/* crossing.h: a move to another file system, which a crash can only leave in a state that the next try completes. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* `key` names the move, and is the same for each try. */
bool crossing_move(BatchContext *ctx, const char *from, const char *to, const char *key, GError **error);

/* Whether an earlier try has put the source aside, so that crossing_finish() is all that is left to do. */
bool crossing_is_pending(const char *from, const char *key);
bool crossing_finish(const char *from, const char *to, const char *key, GError **error);
