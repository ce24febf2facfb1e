/* unpacker.h: from gzip or zstd to plain bytes. A stream may have several members or frames. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/value_type.h"
#include "worker/artifacts/file/compression.h"

typedef struct Unpacker Unpacker;

Unpacker *unpacker_new(Compression compression);
void unpacker_free(Unpacker *unpacker);

/* Uses some of `packed`, which it shortens, and gives up to `size` bytes. Fails with batch.io. */
bool unpacker_run(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got, GError **error);

/* Fails with batch.io unless the stream may end here. */
bool unpacker_finish(const Unpacker *unpacker, GError **error);
