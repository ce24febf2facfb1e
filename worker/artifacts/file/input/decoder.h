/* decoder.h: from any encoding of iconv's to UTF-8, a block at a time. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "worker/artifacts/file/encoding.h"

typedef struct Decoder Decoder;

/* Fails with batch.config. */
Decoder *decoder_new(const char *encoding, GError **error);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Whether decoding may begin at any character. */
bool decoder_is_stateless(const Decoder *decoder);

/* How many bytes the shortest character has. */
size_t decoder_unit(const Decoder *decoder);

void decoder_reset(Decoder *decoder);

/* Replaces `text`, and returns how many stored bytes it used. A character that is cut off is left for the next call,
 * unless this is the last. What cannot be decoded becomes a byte that is not UTF-8, so that it costs one record.
 * EBCDIC's own line end becomes a line feed, in `stored` too. */
size_t decoder_decode(Decoder *decoder, char *stored, size_t size, bool last, GString *text);
