/* input_unpacker.h: from gzip or zstd to plain bytes. A stream may have several members or frames. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/value_type.h"

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } Packing;

typedef struct Unpacker Unpacker;

Unpacker *unpacker_new(Packing packing);
void unpacker_free(Unpacker *unpacker);

/* Uses some of `packed`, which it shortens, and gives up to `size` bytes. Returns what is wrong with them, or NULL. */
const char *unpacker_run(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got);

/* Whether the stream may end here. */
bool unpacker_is_between_members(const Unpacker *unpacker);
