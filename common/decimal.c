/* Each operation first tries 64 bits, which money nearly always fits, and then works on signs and 128-bit magnitudes.
 */
#include "common/decimal.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 Magnitude;

enum {
    SMALL_DIGITS = 18,  /* so many always fit an int64_t */
    DOUBLE_DIGITS = 15, /* so many survive being a double */
    NOISE_DIGITS = 3,   /* so many zeros before a double's last bits show that those are a rounding error */
};

/* For x up to 2^63, x / value is the high half of x * reciprocal, shifted right. That is quicker than dividing. */
/* clang-format off */
#define SHIFT(n) (63 - __builtin_clzll(n))
#define POWER(n) {INT64_C(n), (uint64_t)(((Magnitude)1 << (64 + SHIFT(n))) / (n) + 1), SHIFT(n)}
static const struct {
    int64_t value;
    uint64_t reciprocal;
    int shift;
} powers[SMALL_DIGITS + 1] = {
    POWER(1), POWER(10), POWER(100), POWER(1000), POWER(10000), POWER(100000), POWER(1000000), POWER(10000000),
    POWER(100000000), POWER(1000000000), POWER(10000000000), POWER(100000000000), POWER(1000000000000),
    POWER(10000000000000), POWER(100000000000000), POWER(1000000000000000), POWER(10000000000000000),
    POWER(100000000000000000), POWER(1000000000000000000),
};
/* clang-format on */

#define TEN_TO_19 ((Magnitude)UINT64_C(10000000000000000000))
#define TOO_LARGE (TEN_TO_19 * TEN_TO_19)

static inline int scale_of(const BatchValue *value)
{
    return value->type == BATCH_INT ? 0 : value->scale;
}

static inline bool is_small(const BatchValue *value)
{
    return value->as.decimal.high == value->as.integer >> 63 || value->type == BATCH_INT;
}

/* Member by member: compilers build a whole struct on the stack and copy it with a wide load, which stalls. */
static inline bool give_small(int64_t digits, int scale, BatchValue *result)
{
    result->type = BATCH_DECIMAL;
    result->scale = (uint8_t)scale;
    result->spare = 0;
    result->length = 0;
    result->as.decimal.low = (uint64_t)digits;
    result->as.decimal.high = digits >> 63;
    return true;
}

/* Whether the part that a division dropped carries the quotient away from zero. */
#define ROUNDS_AWAY(rounding, quotient, remainder, divisor) \
    ((rounding) != ROUND_DOWN &&                            \
     (remainder) + (((quotient)&1) | ((rounding) == ROUND_HALF_UP)) > (divisor) - (remainder))

/* The general case */

typedef struct {
    Magnitude magnitude;
    bool negative;
    int scale;
} Wide;

static Wide widen(const BatchValue *value)
{
    Digits digits = decimal_digits(value);
    return (Wide){digits < 0 ? -(Magnitude)digits : (Magnitude)digits, digits < 0, scale_of(value)};
}

static bool give_wide(Wide wide, BatchValue *result)
{
    if (wide.magnitude >= TOO_LARGE || wide.scale < 0 || wide.scale > DECIMAL_MAX_DIGITS)
        return false;
    *result = decimal_make(wide.negative ? -(Digits)wide.magnitude : (Digits)wide.magnitude, wide.scale);
    return true;
}

/* Multiplies by a power of ten; by none if `zeros` is negative. False means more than three times the largest decimal.
 */
static bool append_zeros(Magnitude *magnitude, int zeros)
{
    for (; zeros > 0; zeros -= SMALL_DIGITS)
        if (__builtin_mul_overflow(*magnitude, (Magnitude)powers[MIN(zeros, SMALL_DIGITS)].value, magnitude))
            return false;
    return true;
}

G_GNUC_NO_INLINE static bool add_wide(const BatchValue *left, const BatchValue *right, bool subtract,
                                      BatchValue *result)
{
    Wide a = widen(left), b = widen(right);
    b.negative ^= subtract;
    if (!append_zeros(&a.magnitude, b.scale - a.scale) || !append_zeros(&b.magnitude, a.scale - b.scale))
        return false;
    Wide sum = {.negative = a.magnitude > b.magnitude ? a.negative : b.negative, .scale = MAX(a.scale, b.scale)};
    if (a.negative != b.negative)
        sum.magnitude = MAX(a.magnitude, b.magnitude) - MIN(a.magnitude, b.magnitude);
    else if (__builtin_add_overflow(a.magnitude, b.magnitude, &sum.magnitude))
        return false;
    return give_wide(sum, result);
}

G_GNUC_NO_INLINE static bool multiply_wide(const BatchValue *left, const BatchValue *right, BatchValue *result)
{
    Wide a = widen(left), b = widen(right);
    Wide product = {.negative = a.negative != b.negative, .scale = a.scale + b.scale};
    return !__builtin_mul_overflow(a.magnitude, b.magnitude, &product.magnitude) && give_wide(product, result);
}

G_GNUC_NO_INLINE static bool round_wide(const BatchValue *value, int places, Rounding rounding, BatchValue *result)
{
    BatchValue one = batch_int(1);
    return decimal_divide(value, &one, places, rounding, result);
}

G_GNUC_NO_INLINE static int compare_wide(const BatchValue *left, const BatchValue *right)
{
    Wide a = widen(left), b = widen(right);
    int sign = a.negative ? -1 : 1;
    if (a.negative != b.negative || !append_zeros(&a.magnitude, b.scale - a.scale))
        return sign;
    if (!append_zeros(&b.magnitude, a.scale - b.scale))
        return -sign;
    return sign * ((a.magnitude > b.magnitude) - (a.magnitude < b.magnitude));
}

/* One step of long division. It adds ten times, since ten times the remainder may not fit. */
static unsigned next_digit(Magnitude *remainder, Magnitude divisor)
{
    unsigned digit = 0;
    Magnitude rest = 0;
    for (int i = 0; i < 10; i++) {
        rest += *remainder;
        if (rest >= divisor) {
            rest -= divisor;
            digit++;
        }
    }
    *remainder = rest;
    return digit;
}

bool decimal_divide(const BatchValue *dividend, const BatchValue *divisor, int places, Rounding rounding,
                    BatchValue *result)
{
    if (places < 0 || places > DECIMAL_MAX_DIGITS)
        return false;
    Wide a = widen(dividend), b = widen(divisor);
    int zeros = places + b.scale - a.scale;
    if (!append_zeros(&b.magnitude, -zeros))
        return give_small(0, places, result);
    Magnitude shifted = a.magnitude;
    if (append_zeros(&shifted, zeros)) {
        a.magnitude = shifted;
        zeros = 0;
    }
    g_assert(b.magnitude != 0);
    Magnitude quotient = a.magnitude / b.magnitude, remainder = a.magnitude - quotient * b.magnitude;
    for (; zeros > 0; zeros--) {
        if (quotient >= TOO_LARGE / 10)
            return false;
        quotient = quotient * 10 + next_digit(&remainder, b.magnitude);
    }
    quotient += ROUNDS_AWAY(rounding, quotient, remainder, b.magnitude);
    return give_wide((Wide){quotient, a.negative != b.negative, places}, result);
}

/* The quick paths */

/* Gives both operands' digits at the larger scale, if they fit 64 bits. */
static inline bool align_small(const BatchValue *left, const BatchValue *right, int64_t *a, int64_t *b, int *scale)
{
    if (G_UNLIKELY(!is_small(left) || !is_small(right)))
        return false;
    int gap = scale_of(left) - scale_of(right);
    *a = left->as.integer;
    *b = right->as.integer;
    *scale = scale_of(left);
    if (G_LIKELY(gap == 0))
        return true;
    if (gap > 0)
        return gap <= SMALL_DIGITS && !__builtin_mul_overflow(*b, powers[gap].value, b);
    *scale -= gap;
    return -gap <= SMALL_DIGITS && !__builtin_mul_overflow(*a, powers[-gap].value, a);
}

bool decimal_add(const BatchValue *left, const BatchValue *right, BatchValue *result)
{
    int64_t a, b, sum;
    int scale;
    if (G_LIKELY(align_small(left, right, &a, &b, &scale) && !__builtin_add_overflow(a, b, &sum)))
        return give_small(sum, scale, result);
    return add_wide(left, right, false, result);
}

bool decimal_subtract(const BatchValue *left, const BatchValue *right, BatchValue *result)
{
    int64_t a, b, difference;
    int scale;
    if (G_LIKELY(align_small(left, right, &a, &b, &scale) && !__builtin_sub_overflow(a, b, &difference)))
        return give_small(difference, scale, result);
    return add_wide(left, right, true, result);
}

bool decimal_multiply(const BatchValue *left, const BatchValue *right, BatchValue *result)
{
    int64_t product;
    int scale = scale_of(left) + scale_of(right);
    if (G_LIKELY(is_small(left) && is_small(right) && scale <= DECIMAL_MAX_DIGITS &&
                 !__builtin_mul_overflow(left->as.integer, right->as.integer, &product)))
        return give_small(product, scale, result);
    return multiply_wide(left, right, result);
}

bool decimal_round(const BatchValue *value, int places, Rounding rounding, BatchValue *result)
{
    if (G_UNLIKELY(places < 0 || !is_small(value) || (unsigned)(scale_of(value) - places) > SMALL_DIGITS))
        return round_wide(value, places, rounding, result);
    int dropped = scale_of(value) - places;
    if (dropped == 0)
        return give_small(value->as.integer, places, result);
    uint64_t sign = (uint64_t)(value->as.integer >> 63), magnitude = (value->as.decimal.low ^ sign) - sign;
    uint64_t divisor = (uint64_t)powers[dropped].value;
    uint64_t quotient = (uint64_t)((Magnitude)magnitude * powers[dropped].reciprocal >> 64) >> powers[dropped].shift;
    uint64_t remainder = magnitude - quotient * divisor;
    quotient += ROUNDS_AWAY(rounding, quotient, remainder, divisor);
    return give_small((int64_t)((quotient ^ sign) - sign), places, result);
}

int decimal_compare(const BatchValue *left, const BatchValue *right)
{
    int64_t a, b;
    int scale;
    return G_LIKELY(align_small(left, right, &a, &b, &scale)) ? (a > b) - (a < b) : compare_wide(left, right);
}

/* Doubles */

G_GNUC_NO_INLINE static bool from_printed_double(double real, BatchValue *result)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], *exponent;
    g_ascii_formatd(text, sizeof text, "%.14e", fabs(real));
    bool exact = g_ascii_strtod(text, NULL) == fabs(real);
    text[1] = text[0]; /* over the point */
    Wide wide = {.magnitude = strtoull(text + 1, &exponent, 10), .negative = real < 0};
    int scale = DOUBLE_DIGITS - 1 - (int)strtol(exponent + 1, NULL, 10);
    if (!exact && (scale <= 0 || wide.magnitude % (Magnitude)powers[NOISE_DIGITS].value != 0))
        return false;
    for (; scale > 0 && wide.magnitude % 10 == 0; scale--)
        wide.magnitude /= 10;
    wide.scale = MAX(scale, 0);
    return append_zeros(&wide.magnitude, -scale) && give_wide(wide, result);
}

bool decimal_from_double(double real, BatchValue *result)
{
    if (fabs(real) < 0x1p53 && (double)(int64_t)real == real)
        return give_small((int64_t)real, 0, result);
    double half = copysign(0.5, real), power = 10;
    for (int scale = 1; scale <= SMALL_DIGITS && fabs(real * power) < (double)powers[DOUBLE_DIGITS].value; scale++) {
        int64_t digits = (int64_t)(real * power + half);
        /* Both operands are exact, so this rounds just as reading the digits did. */
        if ((double)digits / power == real)
            return give_small(digits, scale, result);
        power *= 10;
    }
    return isfinite(real) && from_printed_double(real, result);
}
