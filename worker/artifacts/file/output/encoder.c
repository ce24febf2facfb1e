#include "worker/artifacts/file/output/encoder.h"

#include <errno.h>
#include <string.h>

#include "common/error.h"
#include "common/text.h"
#include "worker/artifacts/file/encoding.h"

/* Converts into `scratch`, from the initial shift state and back to it. Returns how many bytes it could not take. */
static size_t convert(OutputEncoder *encoder, const char *text, size_t size)
{
    enum { SHIFT_ROOM = 16 };
    for (size_t room = 4 * size + SHIFT_ROOM;; room *= 2) {
        char *in = (char *)text, *out = g_string_set_size(encoder->scratch, room + SHIFT_ROOM)->str;
        size_t in_left = size, out_left = room;
        bool full = g_iconv(encoder->converter, &in, &in_left, &out, &out_left) == (size_t)-1 && errno == E2BIG;
        out_left += SHIFT_ROOM;
        g_iconv(encoder->converter, NULL, NULL, &out, &out_left);
        g_string_truncate(encoder->scratch, (size_t)(out - encoder->scratch->str));
        if (!full)
            return in_left;
    }
}

/* The signature is the part of a piece that doesn't double when its text does. */
static GString *find_signature(OutputEncoder *encoder)
{
    convert(encoder, "\n\n", 2);
    size_t twice = encoder->scratch->len;
    convert(encoder, "\n", 1);
    return g_string_new_len(encoder->scratch->str, (gssize)(2 * encoder->scratch->len - twice));
}

static bool find_ascii(OutputEncoder *encoder)
{
    for (size_t i = 0; i < sizeof encoder->ascii; i++) {
        if (convert(encoder, &(char){(char)i}, 1) > 0 || encoder->scratch->len != 1)
            return false;
        encoder->ascii[i] = *encoder->scratch->str;
    }
    return true;
}

bool output_encoder_init(OutputEncoder *encoder, const char *name, GError **error)
{
    *encoder = (OutputEncoder){0};
    if (!name || encoding_is_utf8(name))
        return true;
    if (!encoding_check(name, error))
        return false;
    *encoder = (OutputEncoder){
        .name = g_strdup(name), .converter = g_iconv_open(name, "UTF-8"), .scratch = g_string_new(NULL)};
    encoder->signature = find_signature(encoder);
    encoder->has_ascii = find_ascii(encoder);
    encoder->ebcdic = encoding_is_ebcdic(name);
    return true;
}

void output_encoder_clear(OutputEncoder *encoder)
{
    if (!encoder->converter)
        return;
    g_iconv_close(encoder->converter);
    g_string_free(encoder->signature, true);
    g_string_free(encoder->scratch, true);
    g_free(encoder->name);
    *encoder = (OutputEncoder){0};
}

static bool fail_to_encode(const OutputEncoder *encoder, const char *rest, size_t size, GError **error)
{
    gunichar character = g_utf8_get_char_validated(rest, (gssize)size);
    if (!g_unichar_validate(character))
        return fail(error, "batch.data.value", "text that is not UTF-8 cannot be written in encoding \"%s\"",
                    encoder->name);
    return fail(error, "batch.data.value", "\"%.*s\" (U+%04X) cannot be written in encoding \"%s\"",
                g_unichar_to_utf8(character, NULL), rest, character, encoder->name);
}

bool output_convert(OutputEncoder *encoder, GString *text, size_t start, GError **error)
{
    if (encoder->has_ascii && text_is_ascii(text->str + start, text->len - start)) {
        for (char *at = text->str + start, *end = text->str + text->len; at < end; at++)
            *at = encoder->ascii[(uint8_t)*at];
        return true;
    }
    size_t left = convert(encoder, text->str + start, text->len - start);
    if (left > 0)
        return fail_to_encode(encoder, text->str + text->len - left, left, error);
    size_t skipped = MIN(encoder->signature->len, encoder->scratch->len);
    g_string_truncate(text, start);
    g_string_append_len(text, encoder->scratch->str + skipped, (gssize)(encoder->scratch->len - skipped));
    return true;
}

void output_encoder_begin(OutputEncoder *encoder, bool wants_bom, GString *bytes)
{
    size_t start = bytes->len;
    if (encoder->converter && encoder->signature->len > 0)
        g_string_append_len(bytes, encoder->signature->str, (gssize)encoder->signature->len);
    else if (wants_bom && !output_encode(encoder, g_string_append(bytes, UTF8_BOM), start, NULL))
        g_string_truncate(bytes, start);
}
