/* grouping.h: where the key of `group-by` changes, in a run of rows. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/rows/picks.h"

/* All zeros, with `picks` initialized, has seen no row. */
typedef struct {
    Picks picks;
    BatchValue *key;         /* of the last row; NULL before the first */
    BatchValue *earlier_key; /* of the group before */
    Arena arena, earlier_arena;
} Grouping;

/* Takes the next row, and tells whether it begins a group, as the first does. The row need not last. */
bool grouping_step(Grouping *grouping, const BatchValue *row);

/* Takes back the last row, which began a group. */
void grouping_step_back(Grouping *grouping);

/* The last row's key as a list, which is lent; or null. */
BatchValue grouping_save(const Grouping *grouping);
void grouping_restore(Grouping *grouping, const BatchValue *saved);

/* Raises batch.io for a row that has the key of the group before it, which is already done. */
bool grouping_fail_divided(GError **error);

/* Forgets the last row, before going elsewhere in the input. */
void grouping_reset(Grouping *grouping);

void grouping_clear(Grouping *grouping);
