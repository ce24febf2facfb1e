/* encoder.h: UTF-8 to an output's encoding, in pieces that can be joined in any order. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* All zeros is UTF-8, which needs no work. */
typedef struct {
    char *name;
    GIConv converter;
    GString *signature; /* what iconv puts before every piece, as UTF-16 does its BOM */
    GString *scratch;
    bool has_ascii; /* each ASCII character is the one byte that `ascii` gives for it */
    char ascii[128];
    bool ebcdic;
} OutputEncoder;

/* Takes iconv's names, or NULL for UTF-8. Fails with batch.config. */
bool output_encoder_init(OutputEncoder *encoder, const char *name, GError **error);
void output_encoder_clear(OutputEncoder *encoder);

/* Converts what `text` holds from `start` on, in place. Fails with batch.data.value, and then changes nothing. */
bool output_convert(OutputEncoder *encoder, GString *text, size_t start, GError **error);

/* The same for any encoder, that of UTF-8 too. */
static inline bool output_encode(OutputEncoder *encoder, GString *text, size_t start, GError **error)
{
    return !encoder->converter || output_convert(encoder, text, start, error);
}

/* Appends what a file begins with: the encoding's own signature, or else a BOM if one is wanted and exists. */
void output_encoder_begin(OutputEncoder *encoder, bool wants_bom, GString *bytes);
