/* A number is read once with a decimal point and once with a decimal comma. If both make sense, it is ambiguous. */
#include <math.h>

#include "common/decimal.h"
#include "common/text_cursor.h"
#include "common/value_parse.h"

/* The number is the digits of the mantissa, whatever stands between them, times 10^exponent. */
typedef struct {
    bool negative;
    TextCursor mantissa;
    int64_t exponent;
    bool marked; /* it has a point or a comma, in either role */
} Spelling;

static bool take_sign(TextCursor *cursor)
{
    return !cursor_take(cursor, "+") && (cursor_take(cursor, "-") || cursor_take(cursor, "\u2212"));
}

/* Takes the ",234,567" of 1,234,567. Groups before the last may also have two digits, as in India. */
static bool take_groups(TextCursor *cursor, char point, Spelling *spelling)
{
    const char *const marks[] = {point == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        size_t digits = 0;
        while (digits != 1 && digits <= 3 && cursor_take(cursor, marks[i])) {
            digits = cursor_take_digits(cursor);
            if (digits == 0 || (digits == 2 && *marks[i] != ','))
                return false;
        }
        if (digits) {
            spelling->marked = i == 0;
            return digits == 3;
        }
    }
    return true;
}

static bool take_exponent(TextCursor *cursor, Spelling *spelling)
{
    bool negative = take_sign(cursor);
    int exponent;
    bool found = cursor_take_number(cursor, &exponent) > 0;
    spelling->exponent += negative ? -exponent : exponent;
    return found;
}

static bool read_spelling(BatchBytes text, char point, Spelling *spelling)
{
    TextCursor cursor = {text.data, text.data + text.size};
    *spelling = (Spelling){.negative = take_sign(&cursor)};
    spelling->mantissa.at = cursor.at;
    size_t digits = cursor_take_digits(&cursor);
    bool may_group = digits >= 1 && digits <= 3 && *spelling->mantissa.at != '0';
    const char *after_first_group = cursor.at;
    if (may_group && !cursor_done(&cursor) && *cursor.at != point && !take_groups(&cursor, point, spelling))
        return false;
    bool grouped = cursor.at != after_first_group;
    if (cursor_peek(&cursor) == point) {
        cursor.at++;
        size_t places = cursor_take_digits(&cursor);
        if (places == 0 && point == ',')
            return false;
        digits += places;
        spelling->exponent = -(int64_t)places;
        spelling->marked = true;
    }
    spelling->mantissa.end = cursor.at;
    if (!grouped && cursor_take(&cursor, "e") && !take_exponent(&cursor, spelling))
        return false;
    return digits > 0 && cursor_done(&cursor);
}

static ParseResult choose_spelling(const Notation *notation, BatchBytes text, Spelling *spelling)
{
    if (notation->decimal_separator)
        return read_spelling(text, notation->decimal_separator, spelling) ? PARSE_OK : PARSE_INVALID;
    if (!read_spelling(text, '.', spelling))
        return read_spelling(text, ',', spelling) ? PARSE_OK : PARSE_INVALID;
    bool doubtful = spelling->marked && (notation->point_may_group || memchr(text.data, ',', text.size));
    Spelling other;
    return doubtful && read_spelling(text, ',', &other) ? PARSE_AMBIGUOUS : PARSE_OK;
}

static bool append_digit(Digits *digits, int digit)
{
    const Digits full = (Digits)UINT64_C(10000000000000000000) * UINT64_C(1000000000000000000);
    if (*digits >= full)
        return false;
    *digits = *digits * 10 + digit;
    return true;
}

static ParseResult make_decimal(const Spelling *spelling, BatchValue *value)
{
    Digits digits = 0;
    for (const char *at = spelling->mantissa.at; at < spelling->mantissa.end; at++)
        if (g_ascii_isdigit(*at) && !append_digit(&digits, *at - '0'))
            return PARSE_OUT_OF_RANGE;
    for (int64_t zeros = spelling->exponent; zeros > 0 && digits; zeros--)
        if (!append_digit(&digits, 0))
            return PARSE_OUT_OF_RANGE;
    if (-spelling->exponent > DECIMAL_MAX_DIGITS)
        return PARSE_OUT_OF_RANGE;
    *value = decimal_make(spelling->negative ? -digits : digits, (int)MAX(-spelling->exponent, 0));
    return PARSE_OK;
}

/* A spreadsheet saves a number of twelve digits or more as 1.23457E+11, or as 1E+12 if the other five are zeros. Where
 * such an exponent stands for digits that are not there, nothing shows that they were zeros. */
static bool looks_rounded(const Spelling *spelling, Digits digits)
{
    const TextCursor *mantissa = &spelling->mantissa;
    return spelling->exponent > 0 && ABS(digits) >= INT64_C(100000000000) &&
           (memcmp(mantissa->end, "E+", 2) == 0 || mantissa->end - mantissa->at == sizeof "1.23457" - 1);
}

/* 4.0 and 1.2e3 are whole numbers too. */
static ParseResult make_int(const Spelling *spelling, BatchValue *value)
{
    BatchValue decimal;
    if (make_decimal(spelling, &decimal) != PARSE_OK)
        return spelling->exponent < 0 ? PARSE_INVALID : PARSE_OUT_OF_RANGE;
    Digits digits = decimal_digits(&decimal);
    for (int place = 0; place < decimal.scale; place++, digits /= 10)
        if (digits % 10)
            return PARSE_INVALID;
    if (digits < INT64_MIN || digits > INT64_MAX)
        return PARSE_OUT_OF_RANGE;
    if (looks_rounded(spelling, digits))
        return PARSE_ROUNDED;
    *value = batch_int((int64_t)digits);
    return PARSE_OK;
}

static BatchValue float_value(bool negative, double size)
{
    return (BatchValue){.type = BATCH_FLOAT, .as.real = negative ? -size : size};
}

/* Where a double holds both the digits and the power of ten exactly, one division rounds correctly. */
static bool divide_exactly(const Spelling *spelling, double *size)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    BatchValue decimal;
    if (make_decimal(spelling, &decimal) != PARSE_OK || decimal.scale >= G_N_ELEMENTS(powers))
        return false;
    Digits digits = ABS(decimal_digits(&decimal));
    *size = (double)(int64_t)digits / powers[decimal.scale];
    return digits <= INT64_C(1) << 53;
}

static ParseResult make_float(const Spelling *spelling, BatchValue *value)
{
    double size;
    if (!divide_exactly(spelling, &size)) {
        g_autoptr(GString) plain = g_string_sized_new(64);
        for (const char *at = spelling->mantissa.at; at < spelling->mantissa.end; at++)
            if (g_ascii_isdigit(*at))
                g_string_append_c(plain, *at);
        char exponent[24];
        g_snprintf(exponent, sizeof exponent, "e%" G_GINT64_FORMAT, spelling->exponent);
        size = g_ascii_strtod(g_string_append(plain, exponent)->str, NULL);
    }
    *value = float_value(spelling->negative, size);
    return isinf(size) ? PARSE_OUT_OF_RANGE : PARSE_OK;
}

static bool read_float_word(BatchBytes text, BatchValue *value)
{
    TextCursor cursor = {text.data, text.data + text.size};
    bool negative = take_sign(&cursor);
    if (cursor_take(&cursor, "infinity") || cursor_take(&cursor, "inf"))
        *value = float_value(negative, INFINITY);
    else if (cursor_take(&cursor, "nan"))
        *value = float_value(false, NAN);
    else
        return false;
    return cursor_done(&cursor);
}

ParseResult number_parse(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value)
{
    Spelling spelling;
    ParseResult result = choose_spelling(notation, text, &spelling);
    if (result != PARSE_OK)
        return type == BATCH_FLOAT && read_float_word(text, value) ? PARSE_OK : result;
    if (type == BATCH_INT)
        return make_int(&spelling, value);
    return type == BATCH_FLOAT ? make_float(&spelling, value) : make_decimal(&spelling, value);
}
