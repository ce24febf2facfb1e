/* compressor.h: gzip and zstd, in pieces that are compressed apart and joined without being unpacked. */
#pragma once
#include <glib.h>

#include "common/value_type.h"
#include "worker/artifacts/file/compression.h"

/* What gzip's footer says of the text. */
typedef struct {
    uint64_t size;
    uint32_t crc;
} TextCheck;

void text_check_extend(TextCheck *check, TextCheck following);

typedef struct Compressor Compressor;

Compressor *compressor_new(Compression compression);
void compressor_free(Compressor *compressor);

/* A file is a beginning, at least one piece, and an end. Each of these appends. A piece's text is under 2 GiB. */
void compressor_begin(const Compressor *compressor, GString *stored);
TextCheck compressor_piece(Compressor *compressor, BatchBytes text, GString *stored);
void compressor_end(const Compressor *compressor, TextCheck whole, GString *stored);
