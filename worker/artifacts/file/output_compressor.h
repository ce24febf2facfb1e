/* output_compressor.h: gzip and zstd, in pieces that are compressed apart and joined without being unpacked. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } Compression;

/* What a file's name asks for, in any letter case. `stem` is set to the length of the name without that suffix. */
Compression compression_of(const char *name, size_t *stem);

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
