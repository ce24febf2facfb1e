#include "worker/artifacts/fixed/charset.h"

#include "common/error.h"
#include "common/text.h"

enum { MARGIN = 24 }; /* what field_read() may look at before a field */

void charset_clear(Charset *charset)
{
    if (charset->decoder) {
        decoder_free(charset->decoder);
        g_string_free(charset->stored, true);
        g_string_free(charset->decoded, true);
    }
    *charset = (Charset){0};
}

static bool decode_slowly(Charset *charset, BatchBytes stored)
{
    g_string_append_len(g_string_truncate(charset->stored, 0), stored.data, (gssize)stored.size);
    decoder_reset(charset->decoder);
    decoder_decode(charset->decoder, charset->stored->str, stored.size, true, charset->decoded);
    return text_is_utf8(charset->decoded->str, charset->decoded->len);
}

bool charset_use(Charset *charset, const char *encoding, GError **error)
{
    if (charset->name == g_intern_string(encoding))
        return true;
    charset_clear(charset);
    if (encoding_is_utf8(encoding))
        return true;
    g_autoptr(Decoder) decoder = decoder_new(encoding, error);
    if (!decoder)
        return false;
    if (decoder_unit(decoder) > 1)
        return fail(error, "batch.data.parse",
                    "the file is in %s, so its bytes are not those that the layout counts\nhint: Save it as UTF-8.",
                    encoding);
    *charset = (Charset){.name = g_intern_string(encoding),
                         .decoder = g_steal_pointer(&decoder),
                         .stored = g_string_new(NULL),
                         .decoded = g_string_new(NULL)};
    for (size_t byte = 0; byte < G_N_ELEMENTS(charset->bytes); byte++) {
        ByteText *alone = &charset->bytes[byte];
        if (decode_slowly(charset, (BatchBytes){&(char){(char)byte}, 1}) && charset->decoded->len <= sizeof alone->text)
            memcpy(alone->text, charset->decoded->str, alone->size = (uint8_t)charset->decoded->len);
    }
    return true;
}

static char *make_room(Input *input, size_t size)
{
    return (char *)memset(input_alloc(input, MARGIN + size), 0, MARGIN) + MARGIN;
}

bool charset_decode(Charset *charset, Input *input, BatchBytes stored, BatchBytes *text)
{
    *text = stored;
    if (!charset->decoder)
        return text_is_ascii(stored.data, stored.size) || text_is_utf8(stored.data, stored.size);

    char *room = make_room(input, stored.size * sizeof charset->bytes->text + 1), *out = room;
    size_t done = 0;
    for (const ByteText *alone; done < stored.size && (alone = &charset->bytes[(uint8_t)stored.data[done]])->size;
         done++) {
        size_t size = alone->size;
        memcpy(out, alone, sizeof *alone);
        out += size;
    }
    *text = (BatchBytes){room, (size_t)(out - room)};
    if (done == stored.size)
        return true;

    bool sound = decode_slowly(charset, stored);
    const GString *decoded = charset->decoded;
    *text = (BatchBytes){memcpy(make_room(input, decoded->len + 1), decoded->str, decoded->len + 1), decoded->len};
    return sound;
}
