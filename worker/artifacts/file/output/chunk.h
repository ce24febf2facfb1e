/* chunk.h: a chunk's items as the bytes of their records. */
#pragma once
#include "worker/artifacts/file/output/state.h"

/* Fills the output's `chunk`, with the head before the first record of all, and refuses the items that cannot be
 * written. */
bool output_chunk_format(StagedOutput *output, BatchContext *ctx, const BatchItem *items, size_t count);
