/* spread.h: how many partitions autoMapper makes when it is not told. */
#pragma once
#include <glib.h>

#include "common/limits.h"

/* In bytes. The first is what a row counts for, where the size of an input is known only in rows. */
enum { SPREAD_ROW_SIZE = 64, SPREAD_SMALLEST_PART = 4096 };

/* A step ends with its last partition, so each slot gets many: a slow stretch of the input, or a slow worker, then
 * holds it up by little. Size says nothing of what a row costs, so a small input is divided too. But a partition costs
 * a few syncs and messages, and so only a large input gets more than a few dozen, or than the slots can take at once.
 */
static inline size_t spread_count(uint64_t bytes, size_t slots)
{
    enum { PARTS_PER_SLOT = 32, FEW_SLOTS = 4, AMPLE_PART = 1 << 20 };
    uint64_t affordable = MAX(bytes / AMPLE_PART, MAX(2 * slots, (size_t)FEW_SLOTS * PARTS_PER_SLOT));
    uint64_t count = MIN(MIN(slots * PARTS_PER_SLOT, affordable), bytes / SPREAD_SMALLEST_PART);
    return CLAMP(count, 1, MAX_PARTITIONS);
}
