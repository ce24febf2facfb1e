/* publish.h: joining a step's segments into its output, and clearing away its hidden files. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/output/frame.h"
#include "worker/artifacts/file/output/path.h"

/* As BatchStaged's publish. */
bool output_publish(BatchContext *ctx, const OutputPath *path, OutputFrame *frame, BatchPiece *pieces, size_t count);

/* Removing the temporary files seals the output, and removing all discards it. */
bool output_remove_hidden(BatchContext *ctx, const OutputPath *path, HiddenKind kind);
