/* grouping.h: where the key of `group-by` changes, in a run of rows. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/rows/picks.h"

/* All zeros, with `picks` initialized, has seen no row. */
typedef struct {
    Picks picks;
    BatchValue *key; /* of the last row; NULL before the first */
    Arena arena;
} Grouping;

/* Takes the next row, and tells whether it begins a group, as the first does. The row need not last. */
bool grouping_step(Grouping *grouping, const BatchValue *row);

/* Forgets the last row, before going elsewhere in the input. */
void grouping_reset(Grouping *grouping);

void grouping_clear(Grouping *grouping);
