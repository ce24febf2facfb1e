/* charset.h: the stored bytes of one field as UTF-8. A call of iconv for each would take longer than all the rest. */
#pragma once
#include "worker/artifacts/file/input.h"
#include "worker/artifacts/file/input/decoder.h"

/* What a byte gives by itself. The size is 0 if it is undefined, or is part of a longer sequence. */
typedef struct {
    char text[3];
    uint8_t size;
} ByteText;

/* All zeros has no encoding yet. */
typedef struct {
    const char *name; /* interned */
    Decoder *decoder; /* NULL for UTF-8 */
    ByteText bytes[256];
    GString *stored, *decoded;
} Charset;

/* It may be called again. Fails if the encoding is not known, or is one like UTF-16. */
bool charset_use(Charset *charset, const char *encoding, GError **error);
void charset_clear(Charset *charset);

/* The text lasts as long as the input's window, and has a margin before it as that does. Returns false if some bytes
 * are not of the encoding: the text is then not UTF-8. */
bool charset_decode(Charset *charset, Input *input, BatchBytes stored, BatchBytes *text);
