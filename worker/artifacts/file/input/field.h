/* field.h: the text of a field in an input's window, as a value of its column's type. */
#pragma once
#include <string.h>

#include "common/decimal.h"
#include "common/value_parse.h"
#include "worker/artifacts/columns.h"

/* Takes the property `decimal-separator`, which may be NULL, and then gives 0. Fails with batch.config. */
bool field_decimal_separator(const char *given, char *separator, GError **error);

/* Takes any spelling. An empty field is null. Fails with batch.data.value, naming the column. */
bool field_parse(const Column *column, const Notation *notation, BatchBytes text, BatchValue *value, GError **error);

/* What follows reads plain numbers eight bytes at a time, with no branch on their length. It looks at the bytes before
 * a field, which the window's margin allows, and returns false for whatever it leaves to field_parse(). */

#define FIELD_INLINE static inline __attribute__((always_inline))
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* The last byte is the highest. */
static inline uint64_t word_before(const char *end)
{
    uint64_t word;
    memcpy(&word, end - sizeof word, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* A mask for the last 1 to 8 bytes. */
static inline uint64_t last_bytes(size_t count)
{
    return UINT64_MAX << (64 - 8 * count);
}

static inline bool word_digits(uint64_t word, size_t count, uint64_t *number)
{
    uint64_t digits = (word ^ EACH_BYTE('0')) & last_bytes(count);
    uint64_t pairs = (digits * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    *number = (fours * (UINT64_C(10000) << 32 | 1)) >> 32;
    return !((digits | (digits + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80));
}

/* Reads 1 to 16 digits: the last eight from `low`, and any others from the bytes before `high_end`. */
FIELD_INLINE bool field_digits(uint64_t low, const char *high_end, size_t count, bool negative, int64_t *number)
{
    uint64_t high_part = 0, low_part;
    if (G_LIKELY(count - 1 < 8)) {
        if (!word_digits(low, count, &low_part))
            return false;
    } else if (count - 1 >= 16 || !word_digits(low, 8, &low_part) ||
               !word_digits(word_before(high_end), count - 8, &high_part)) {
        return false;
    }
    int64_t size = (int64_t)(high_part * 100000000 + low_part);
    *number = negative ? -size : size;
    return true;
}

FIELD_INLINE bool field_quick_int(BatchBytes text, BatchValue *value)
{
    const char *end = text.data + text.size;
    bool negative = text.data[0] == '-';
    int64_t number;
    if (!field_digits(word_before(end), end - 8, text.size - negative, negative, &number))
        return false;
    *value = batch_int(number);
    return true;
}

FIELD_INLINE bool field_quick_decimal(const Notation *notation, BatchBytes text, BatchValue *value)
{
    const char *end = text.data + text.size;
    bool negative = text.data[0] == '-';
    size_t count = text.size - negative, places = 0;
    uint64_t low = word_before(end);
    uint64_t differences = low ^ EACH_BYTE(notation->decimal_separator ? notation->decimal_separator : '.');
    uint64_t points = ~(((differences & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | differences) & EACH_BYTE(0x80);
    size_t after_point = points ? (size_t)__builtin_clzll(points) / 8 : SIZE_MAX;
    if (points && after_point < text.size) {
        places = after_point;
        if (places == 0 || (places == 3 && notation->point_may_group))
            return false;
        /* The digits before the point move up into its place. */
        low = (low & last_bytes(places)) | (word_before(--end) & ~last_bytes(places));
        count--;
    }
    int64_t digits;
    if (!field_digits(low, end - 8, count, negative, &digits))
        return false;
    *value = decimal_make(digits, (int)places);
    return true;
}

/* As field_parse(), for text in the window. */
FIELD_INLINE bool field_read(const Column *column, const Notation *notation, BatchBytes text, BatchValue *value,
                             GError **error)
{
    if (column->type == BATCH_TEXT) {
        *value = batch_text(text.data, text.size);
        return true;
    }
    if (column->type == BATCH_INT ? field_quick_int(text, value)
                                  : column->type == BATCH_DECIMAL && field_quick_decimal(notation, text, value))
        return true;
    return field_parse(column, notation, text, value, error);
}
