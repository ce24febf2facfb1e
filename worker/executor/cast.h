/* cast.h: the artifacts that one run of a step or partition uses. */
#pragma once
#include "worker/executor/listeners.h"

/* Those that the step does not have are NULL. */
typedef struct {
    Listeners listeners;
    Instance *batchlet, *reader, *processor, *writer, *algorithm, *collector;
    GPtrArray *outputs; /* the writer, then the listeners that stage a file: all that have a position */
    GPtrArray *owned;
} Cast;

/* Clear the cast even after a failure: the listeners made so far are in it, and should hear of that failure. */
bool cast_create(Cast *cast, Session *session);
void cast_clear(Cast *cast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cast, cast_clear)
