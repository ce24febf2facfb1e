#include "worker/artifacts/fixed/number.h"

#include <string.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/value_parse.h"
#include "worker/artifacts/file/encoding.h"

enum { ZONE_DIGIT = 0xF, SIGN_PLUS = 0xC, SIGN_MINUS = 0xD, SIGN_NONE = 0xF, MOST_QUOTED = 40 };

#define TEN_TO_37 ((Digits)UINT64_C(10000000000000000000) * UINT64_C(1000000000000000000))

/* A number as it is read, from its first digit on. */
typedef struct {
    Digits magnitude;
    bool negative;
    bool invalid, too_long;
} Reading;

static inline void add_digit(Reading *reading, unsigned digit)
{
    reading->invalid |= digit > 9;
    if (G_UNLIKELY(reading->magnitude >= TEN_TO_37))
        reading->too_long = true;
    else
        reading->magnitude = reading->magnitude * 10 + digit % 16;
}

static inline void add_sign(Reading *reading, unsigned sign)
{
    reading->negative = sign == SIGN_MINUS;
    reading->invalid |= sign != SIGN_PLUS && sign != SIGN_MINUS && sign != SIGN_NONE;
}

static inline bool give(const Reading *reading, size_t places, BatchValue *value)
{
    *value = decimal_make(reading->negative ? -reading->magnitude : reading->magnitude, (int)places);
    return !reading->invalid && !reading->too_long && places <= DECIMAL_MAX_DIGITS;
}

static bool fail_to_read(const Column *column, bool invalid, const char *shown, const char *kind, GError **error)
{
    if (!invalid)
        return fail(error, "batch.data.value", "column \"%s\": %s has more than %d digits", column->name, shown,
                    DECIMAL_MAX_DIGITS);
    return fail(error, "batch.data.value",
                "column \"%s\": %s is not %s\nhint: Check the widths before it, and its type: decimal(2) is digits, "
                "zoned(2) has its sign in the last digit, and packed(2) has two digits a byte.",
                column->name, shown, kind);
}

static bool fail_on_text(const Column *column, bool invalid, BatchBytes text, const char *kind, GError **error)
{
    g_autofree char *start = g_utf8_make_valid(text.data, (gssize)MIN(text.size, MOST_QUOTED));
    g_autofree char *shown = g_strconcat("\"", start, "\"", NULL);
    return fail_to_read(column, invalid, shown, kind, error);
}

static bool fail_on_bytes(const Column *column, bool invalid, BatchBytes stored, const char *kind, GError **error)
{
    g_autoptr(GString) shown = g_string_new("hex");
    for (size_t i = 0; i < MIN(stored.size, MOST_QUOTED); i++)
        g_string_append_printf(shown, " %02X", (uint8_t)stored.data[i]);
    return fail_to_read(column, invalid, shown->str, kind, error);
}

static bool is_sign(char character)
{
    return character == '+' || character == '-';
}

/* Takes one sign off either end, and the spaces between it and the digits. */
static BatchBytes take_sign(BatchBytes text, Reading *reading)
{
    bool first = is_sign(*text.data);
    const char *sign = first ? text.data : &text.data[text.size - 1];
    if (!is_sign(*sign))
        return text;
    reading->negative = *sign == '-';
    return text_trim((BatchBytes){text.data + first, text.size - 1});
}

bool number_from_implied(const Column *column, BatchBytes text, BatchValue *value, GError **error)
{
    Reading reading = {0};
    BatchBytes digits = take_sign(text, &reading);
    const char *end = digits.data + digits.size, *point = memchr(digits.data, '.', digits.size);
    reading.invalid = digits.size == (point != NULL);
    for (const char *at = digits.data; at < end; at++)
        if (at != point)
            add_digit(&reading, (unsigned)(*at - '0'));
    size_t places = point ? (size_t)(end - point - 1) : column->places;
    for (; places < column->places; places++)
        add_digit(&reading, 0);
    return give(&reading, places, value) || fail_on_text(column, reading.invalid, text, "a number", error);
}

bool number_from_zoned_text(const Column *column, BatchBytes text, BatchValue *value, GError **error)
{
    /* No sign; EBCDIC's plus and minus, once converted; and the minus of COBOL compilers for ASCII. */
    static const char lasts[] = "0123456789{ABCDEFGHI}JKLMNOPQRpqrstuvwxy";
    const char *last = memchr(lasts, text.data[text.size - 1], sizeof lasts - 1);
    Reading reading = {.invalid = !last, .negative = last && last - lasts >= 20};
    for (size_t i = 0; i + 1 < text.size; i++)
        add_digit(&reading, (unsigned)(text.data[i] - '0'));
    add_digit(&reading, last ? (unsigned)(last - lasts) % 10 : 0);
    return give(&reading, column->places, value) ||
           fail_on_text(column, reading.invalid, text, "a zoned number", error);
}

static bool is_null(BatchBytes stored, char space, BatchValue *value)
{
    *value = (BatchValue){0};
    for (size_t i = 0; i < stored.size; i++)
        if (stored.data[i] != stored.data[0] || (stored.data[i] != space && stored.data[i] != '\0'))
            return false;
    return true;
}

bool number_from_zoned_ebcdic(const Column *column, BatchBytes stored, BatchValue *value, GError **error)
{
    if (is_null(stored, EBCDIC_SPACE, value))
        return true;
    Reading reading = {0};
    const uint8_t *at = (const uint8_t *)stored.data, *last = at + stored.size - 1;
    while (at < last && *at == EBCDIC_SPACE)
        at++;
    for (; at < last; at++)
        add_digit(&reading, *at ^ ZONE_DIGIT << 4);
    add_digit(&reading, *last & 0xF);
    add_sign(&reading, *last >> 4);
    return give(&reading, column->places, value) ||
           fail_on_bytes(column, reading.invalid, stored, "a zoned number", error);
}

bool number_from_packed(const Column *column, BatchBytes stored, char space, BatchValue *value, GError **error)
{
    if (is_null(stored, space, value))
        return true;
    Reading reading = {0};
    const uint8_t *at = (const uint8_t *)stored.data, *last = at + stored.size - 1;
    for (; at < last; at++) {
        add_digit(&reading, *at >> 4);
        add_digit(&reading, *at & 0xF);
    }
    add_digit(&reading, *last >> 4);
    add_sign(&reading, *last & 0xF);
    return give(&reading, column->places, value) ||
           fail_on_bytes(column, reading.invalid, stored, "a packed number", error);
}
