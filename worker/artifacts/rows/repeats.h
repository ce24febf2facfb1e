/* repeats.h: notices that an input is not sorted by its `group-by` key, which gives one key several groups. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/rows/picks.h"

/* All zeros has seen no group. */
typedef struct {
    GHashTable *hashes; /* of the first keys alone, so that memory does not follow the input */
    GString *key;
    bool settled;
} Repeats;

/* Takes the first row of the next group, and warns in the job's log, once, if its key has had a group. */
void repeats_note(Repeats *repeats, BatchContext *ctx, Picks *picks, const BatchItem *first);

/* Before reading groups again. */
void repeats_forget(Repeats *repeats);

void repeats_clear(Repeats *repeats);
