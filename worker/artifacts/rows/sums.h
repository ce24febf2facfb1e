/* sums.h: the running totals of `sum`. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/rows/picks.h"

typedef struct {
    Picks picks;
    BatchValue totals; /* a map by column, which changes in place */
    bool has_types;    /* the reader takes `columns`, so a doubtful number in text can be settled there */
    Arena arena;
} Sums;

bool sums_init(Sums *sums, const char *list, GError **error);
void sums_clear(Sums *sums);

/* Goes on from totals that were saved, or from zero if that is NULL. False if they are of other columns. */
bool sums_restore(Sums *sums, const BatchValue *saved);

/* Adds all of the row's columns or, failing with batch.data.value, none. Null adds nothing. */
bool sums_add(Sums *sums, const BatchValue *row, GError **error);
