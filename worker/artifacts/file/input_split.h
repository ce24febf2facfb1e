/* input_split.h: divides a file among partitions, and finds the same parts again after it has been mended. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/input.h"

/* All that needs to be known of a file format. */
typedef struct {
    /* From the start of a record, goes to the first start at or after `offset`, or to the end, counting lines. */
    bool (*skip_to)(const void *dialect, Input *input, uint64_t offset, GError **error);
    const void *dialect;
    uint64_t layout;
} InputFormat;

/* Does a reader's split. The input stands at its first record. New shares and all ranges are put in the arena. */
bool input_split(Input *input, const InputFormat *format, BatchSplit *split, Arena *arena, GError **error);

/* Between input_split() and input_relocate(). */
typedef struct {
    InputRange range; /* as it was */
    InputPosition position;
    bool completed;
    InputPlace start; /* in the file as it is now */
} InputPart;

/* Sets each part's start so that what it consumed is found there unchanged, and a completed one has no other rows.
 * Fails with batch.io if there is no such place. */
bool input_relocate(Input *input, const InputFormat *format, InputPart *parts, size_t count, GError **error);
