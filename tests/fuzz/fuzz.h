/* fuzz.h: what all the targets share. */
#pragma once
#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "common/value_type.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* These take from the front of the input, and give zeros or less once it has run out. */

static inline BatchBytes take_bytes(BatchBytes *rest, size_t size)
{
    BatchBytes taken = {rest->data, MIN(size, rest->size)};
    *rest = (BatchBytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static inline uint8_t take_byte(BatchBytes *rest)
{
    return rest->size ? (uint8_t)*take_bytes(rest, 1).data : 0;
}

/* Without its line feed. */
static inline BatchBytes take_line(BatchBytes *rest)
{
    const char *end = memchr(rest->data, '\n', rest->size);
    BatchBytes line = take_bytes(rest, end ? (size_t)(end - rest->data) : rest->size);
    take_byte(rest);
    return line;
}

static inline char *take_string(BatchBytes *rest)
{
    BatchBytes line = take_line(rest);
    return g_strndup(line.data, line.size);
}

#define TAKE_ONE_OF(rest, choices) ((choices)[take_byte(rest) % G_N_ELEMENTS(choices)])
