/* digits.h: writes numbers of up to eight digits without a loop or a branch. Inline, for the file writers' inner loops.
 */
#pragma once
#include <glib.h>
#include <string.h>

#include "common/processor.h"
#include "common/value_type.h"

enum { SHORT_DIGITS = 8, SHORT_LIMIT = 100000000 };

#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The digits of 0 to 9999, one in each byte, the first in the lowest. */
extern const uint32_t four_digits[10000];

/* The same for eight digits. */
static inline uint64_t digits_spread(uint32_t number)
{
    size_t high = number / 10000;
    return four_digits[high] | (uint64_t)four_digits[number - high * 10000] << 32;
}

/* Overwrites eight bytes. */
static inline void digits_store(char *out, uint64_t spread)
{
    uint64_t text = GUINT64_TO_LE(spread | ASCII_ZEROS);
    memcpy(out, &text, sizeof text);
}

/* Writes number / 10^scale and returns the end. Needs number < SHORT_LIMIT, scale < SHORT_DIGITS and 17 bytes. */
INLINE char *digits_format_places(uint32_t number, unsigned scale, char *out)
{
    uint64_t spread = digits_spread(number);
    size_t units = 8 * (size_t)(SHORT_DIGITS - 1 - scale); /* both in bits */
    size_t zeros = (size_t)__builtin_ctzll(spread | UINT64_C(1) << units) & 56;
    digits_store(out, spread >> zeros);
    out += SHORT_DIGITS - zeros / 8;
    if (scale == 0)
        return out;
    char *point = out - scale;
    digits_store(point, spread >> units);
    *point = '.';
    return out + 1;
}

/* The same. Cents are so usual that they get a version with nothing to work out. */
INLINE char *digits_format_short(uint32_t number, unsigned scale, char *out)
{
    return G_LIKELY(scale == 2) ? digits_format_places(number, 2, out) : digits_format_places(number, scale, out);
}

static inline bool is_short_int(const BatchValue *value)
{
    return value->type == BATCH_INT && (uint64_t)value->as.integer < SHORT_LIMIT;
}

static inline bool is_short_decimal(const BatchValue *value)
{
    return value->type == BATCH_DECIMAL && value->as.decimal.high == 0 && value->as.decimal.low < SHORT_LIMIT &&
           value->scale < SHORT_DIGITS;
}
