#include "worker/artifacts/file/input/decoder.h"

#include <errno.h>
#include <string.h>

enum { NOT_UTF8 = 0xff, ROOM_PER_BYTE = 4, ROOM_FOR_STATE = 64 };

struct Decoder {
    GIConv iconv;
    size_t unit; /* the size of the shortest character */
    bool stateless, ebcdic;
};

/* A byte that starts a longer character, or shifts to another table, gives nothing by itself. */
static bool each_byte_stands_alone(Decoder *decoder)
{
    for (int byte = 0; byte <= UCHAR_MAX; byte++) {
        char stored = (char)byte, text[ROOM_FOR_STATE], *from = &stored, *to = text;
        size_t left = 1, room = sizeof text;
        bool undefined = g_iconv(decoder->iconv, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        decoder_reset(decoder);
        if (!undefined && to == text)
            return false;
    }
    return true;
}

static size_t unit_of(const char *encoding)
{
    /* Two letters less one, because some encodings start with a mark. */
    size_t one = 0, two = 0;
    g_free(g_convert("a", 1, encoding, "UTF-8", NULL, &one, NULL));
    g_free(g_convert("aa", 2, encoding, "UTF-8", NULL, &two, NULL));
    return two > one ? two - one : 1;
}

Decoder *decoder_new(const char *encoding, GError **error)
{
    if (!encoding_check(encoding, error))
        return NULL;
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){
        .iconv = g_iconv_open("UTF-8", encoding), .unit = unit_of(encoding), .ebcdic = encoding_is_ebcdic(encoding)};
    g_autofree char *name = g_ascii_strup(encoding, -1);
    bool names_byte_order = g_str_has_suffix(name, "LE") || g_str_has_suffix(name, "BE");
    decoder->stateless = decoder->unit > 1 ? names_byte_order : each_byte_stands_alone(decoder);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (decoder)
        g_iconv_close(decoder->iconv);
    g_free(decoder);
}

bool decoder_is_stateless(const Decoder *decoder)
{
    return decoder->stateless;
}

size_t decoder_unit(const Decoder *decoder)
{
    return decoder->unit;
}

void decoder_reset(Decoder *decoder)
{
    g_iconv(decoder->iconv, NULL, NULL, NULL, NULL);
}

/* Appends what iconv can make of the bytes, or with none what it still holds. Returns why it stopped, or 0. */
static int convert(Decoder *decoder, char **from, size_t *left, GString *text)
{
    size_t used = text->len, room = *left * ROOM_PER_BYTE + ROOM_FOR_STATE;
    char *to = g_string_set_size(text, used + room)->str + used;
    int cause = g_iconv(decoder->iconv, from, left, &to, &room) == (size_t)-1 ? errno : 0;
    g_string_truncate(text, to - text->str);
    return cause;
}

size_t decoder_decode(Decoder *decoder, char *stored, size_t size, bool last, GString *text)
{
    g_string_truncate(text, 0);
    for (char *at = stored; decoder->ebcdic && (at = memchr(at, EBCDIC_NEXT_LINE, stored + size - at));)
        *at = EBCDIC_LINE_FEED;
    char *from = stored;
    size_t left = size;
    while (left > 0) {
        int cause = convert(decoder, &from, &left, text);
        if (cause == EINVAL && !last)
            break;
        if (cause == EINVAL || cause == EILSEQ) {
            size_t passed = MIN(decoder->unit, left);
            from += passed;
            left -= passed;
            g_string_append_c(text, (char)NOT_UTF8);
        }
    }
    if (last)
        convert(decoder, NULL, &left, text);
    return size - left;
}
