/* decimal.h: exact decimal arithmetic, to 38 digits. An operand is a BATCH_DECIMAL or a BATCH_INT. */
#pragma once
#include "common/value_type.h"

__extension__ typedef __int128 Digits;

enum { DECIMAL_MAX_DIGITS = 38 };

typedef enum { ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_DOWN } Rounding;

static inline BatchValue decimal_make(Digits digits, int scale)
{
    return batch_value(BATCH_DECIMAL, (uint8_t)scale, 0, (uint64_t)digits, (int64_t)(digits >> 64));
}

static inline Digits decimal_digits(const BatchValue *value)
{
    if (value->type == BATCH_INT)
        return value->as.integer;
    return (Digits)value->as.decimal.high * ((Digits)1 << 64) + value->as.decimal.low;
}

/* Each returns false if the result has more than 38 digits or places. The result may be an operand. */
bool decimal_add(const BatchValue *left, const BatchValue *right, BatchValue *result);
bool decimal_subtract(const BatchValue *left, const BatchValue *right, BatchValue *result);
bool decimal_multiply(const BatchValue *left, const BatchValue *right, BatchValue *result);

/* The result has exactly `places` places. The divisor is not zero. */
bool decimal_round(const BatchValue *value, int places, Rounding rounding, BatchValue *result);
bool decimal_divide(const BatchValue *dividend, const BatchValue *divisor, int places, Rounding rounding,
                    BatchValue *result);

/* Negative, zero or positive. */
int decimal_compare(const BatchValue *left, const BatchValue *right);

/* The digits that a double was written with: 0.27 is 0.27. The error that binary arithmetic leaves, as in 0.1 + 0.2, is
 * dropped. False if it needs more than 15 digits, unless it is a whole number below 2^53. */
bool decimal_from_double(double real, BatchValue *result);

/* For a number that a program wrote, and whose syntax is sound: reads a minus, digits and a point, if they fit 64 bits.
 * With no places it is an integer, unless `is_decimal`. False for any other text. */
static inline bool decimal_read_short(BatchBytes text, bool is_decimal, BatchValue *value)
{
    enum { LONGEST = 18 };
    if (text.size > LONGEST)
        return false;
    int64_t digits = 0;
    size_t places = 0;
    bool negative = text.data[0] == '-';
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] == '.')
            places = text.size - i - 1;
        else if (text.data[i] >= '0' && text.data[i] <= '9')
            digits = 10 * digits + (text.data[i] - '0');
        else
            return false;
    }
    digits = negative ? -digits : digits;
    *value = is_decimal || places ? decimal_make(digits, (int)places) : batch_int(digits);
    return true;
}
