/* split.h: marks the parts of a file, and finds them again after it has been mended. */
#pragma once
#include "worker/artifacts/file/input.h"

/* All that needs to be known of a file format. */
typedef struct {
    /* From the start of a record, goes to the first start at or after `offset`, or to the end, counting lines. */
    bool (*skip_to)(const void *dialect, Input *input, uint64_t offset, GError **error);
    const void *dialect;
    uint64_t layout;
} InputFormat;

/* Makes the range start where the input stands. Its end is left to the caller. */
bool input_begin_range(Input *input, uint64_t layout, InputRange *range, GError **error);

/* What one partition has of a file. */
typedef struct {
    InputRange range; /* as it was */
    InputPosition position;
    bool completed;
    InputPlace start; /* in the file as it is now */
} InputPart;

/* Sets each part's start so that what it consumed is found there unchanged, and a completed one has no other rows.
 * The input stands where the first begins. Fails with batch.io if there is no such place. */
bool input_relocate(Input *input, const InputFormat *format, InputPart *parts, size_t count, GError **error);
