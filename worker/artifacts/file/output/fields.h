/* fields.h: the fields of an output's very first item, for partitions that guessed them wrongly from their own.
 *
 * The join leaves them in a hidden file, and has those partitions computed again. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/output/path.h"

bool output_fields_save(const OutputPath *path, uint64_t generation, const BatchSchema *fields, GError **error);

/* NULL if none can be read. That is safe: the partition guesses again, and the join checks it again. */
const BatchSchema *output_fields_load(const OutputPath *path, uint64_t generation);
