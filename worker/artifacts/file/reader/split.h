/* split.h: divides the records between a cutter's `from` and `to` among partitions. */
#pragma once
#include "worker/artifacts/file/reader/cut.h"

/* The shares are put in the arena. */
bool split_afresh(const Cutter *cutter, BatchSplit *split, Arena *arena, GError **error);

/* Gives the shares of an earlier execution new ranges, in the arena, that fit the files as they are now. Fails with
 * batch.io if what the shares have consumed is no longer there. */
bool split_again(const Cutter *cutter, BatchSplit *split, Arena *arena, GError **error);
