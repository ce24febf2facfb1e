#include "worker/artifacts/file/output/number.h"

#include "common/decimal.h"
#include "common/error.h"
#include "common/text.h"
#include "common/value_text.h"

enum { SIGN_PLUS = 0xC, SIGN_MINUS = 0xD };

/* A number's text, without its sign. */
typedef struct {
    const char *digits;
    size_t count;
    bool negative;
} Numeral;

static Numeral numeral_of(const BatchValue *number, char *room)
{
    const char *end = scalar_format(number, room);
    bool negative = *room == '-';
    return (Numeral){room + negative, (size_t)(end - room) - negative, negative};
}

static bool fail_on(const BatchValue *number, const char *fault, size_t limit, GError **error)
{
    char room[SCALAR_TEXT_ROOM];
    return fail(error, "batch.data.value", "%.*s %s %zu", (int)(scalar_format(number, room) - room), room, fault,
                limit);
}

/* The same digits, with the point moved right by the column's places. */
static bool drop_point(const Column *column, const BatchValue *number, BatchValue *whole, GError **error)
{
    *whole = *number;
    if (number->scale != column->places) {
        if (!decimal_round(number, column->places, ROUND_DOWN, whole))
            return fail_on(number, "has more digits than", DECIMAL_MAX_DIGITS, error);
        if (decimal_compare(number, whole) != 0)
            return fail_on(number, "would have to be rounded, as the field's places are", column->places, error);
    }
    whole->scale = 0;
    return true;
}

static void write_padded(Numeral numeral, size_t width, char *out)
{
    char padding = g_ascii_isdigit(*numeral.digits) ? '0' : ' '; /* NaN and Infinity */
    memset(out, padding, width);
    memcpy(out + width - numeral.count, numeral.digits, numeral.count);
}

static void write_packed(Numeral numeral, size_t width, char *out)
{
    memset(out, 0, width);
    out[width - 1] = numeral.negative ? SIGN_MINUS : SIGN_PLUS;
    for (size_t half = 1; half <= numeral.count; half++) {
        char *byte = &out[width - 1 - half / 2];
        *byte = (char)(*byte | (numeral.digits[numeral.count - half] - '0') << half % 2 * 4);
    }
}

/* In EBCDIC the sign is the last byte's upper half. Elsewhere it is the letter that the byte was in code page 37. */
static bool append_zoned(OutputEncoder *encoder, Numeral numeral, size_t width, GString *bytes, GError **error)
{
    size_t start = bytes->len;
    int last = numeral.digits[numeral.count - 1] - '0';
    write_padded(numeral, width, bytes->str + start);
    bytes->len += width;
    if (!encoder->ebcdic)
        bytes->str[bytes->len - 1] = (numeral.negative ? "}JKLMNOPQR" : "{ABCDEFGHI")[last];
    if (!output_encode(encoder, bytes, start, error))
        return false;
    if (encoder->ebcdic)
        bytes->str[bytes->len - 1] = (char)((numeral.negative ? SIGN_MINUS : SIGN_PLUS) << 4 | last);
    return true;
}

static size_t width_needed(Storage storage, Numeral numeral)
{
    if (storage == STORED_PACKED)
        return numeral.count / 2 + 1;
    return numeral.count + (numeral.negative && storage != STORED_ZONED);
}

bool output_number_append(OutputEncoder *encoder, const Column *column, size_t width, const BatchValue *number,
                          GString *bytes, GError **error)
{
    BatchValue whole;
    if (column->storage != STORED_PLAIN && !drop_point(column, number, &whole, error))
        return false;
    char room[SCALAR_TEXT_ROOM];
    Numeral numeral = numeral_of(column->storage == STORED_PLAIN ? number : &whole, room);
    if (width_needed(column->storage, numeral) > width)
        return fail_on(number, "is too wide for a width of", width, error);

    char *out = text_reserve(bytes, width);
    if (column->storage == STORED_ZONED)
        return append_zoned(encoder, numeral, width, bytes, error);
    bytes->len += width;
    if (column->storage == STORED_PACKED) {
        write_packed(numeral, width, out);
        return true;
    }
    write_padded(numeral, width, out);
    if (numeral.negative)
        out[g_ascii_isdigit(*numeral.digits) ? 0 : width - numeral.count - 1] = '-';
    return output_encode(encoder, bytes, bytes->len - width, error);
}
