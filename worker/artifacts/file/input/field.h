/* field.h: the text of a field in an input's window, as a value of its column's type. */
#pragma once
#include <string.h>

#include "common/decimal.h"
#include "common/processor.h"
#include "common/value_parse.h"
#include "worker/artifacts/columns.h"

/* Takes the property `decimal-separator`, which may be NULL, and then gives 0. Fails with batch.config. */
bool field_decimal_separator(const char *given, char *separator, GError **error);

/* Takes any spelling. An empty field is null. Fails with batch.data.value, naming the column. */
bool field_parse(const Column *column, const Notation *notation, BatchBytes text, BatchValue *value, GError **error);

/* What follows reads plain numbers eight bytes at a time, with no branch on their length. It looks at the bytes before
 * a field, which the window's margin allows, and returns false for whatever it leaves to field_parse(). */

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
INLINE bool field_digits(uint64_t low, const char *high_end, size_t count, bool negative, int64_t *number)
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

INLINE bool field_quick_int(BatchBytes text, BatchValue *value)
{
    const char *end = text.data + text.size;
    bool negative = text.data[0] == '-';
    int64_t number;
    if (!field_digits(word_before(end), end - 8, text.size - negative, negative, &number))
        return false;
    *value = batch_int(number);
    return true;
}

/* For text whose point stands before its last 1 to 7 bytes, or that has none if `places` is 0. */
INLINE bool field_quick_places(BatchBytes text, size_t places, BatchValue *value)
{
    const char *end = text.data + text.size;
    bool negative = text.data[0] == '-';
    size_t count = text.size - negative;
    uint64_t low = word_before(end);
    if (places > 0) {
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

INLINE bool field_quick_decimal(const Notation *notation, BatchBytes text, BatchValue *value)
{
    enum { CENTS = 2 }; /* so usual that it pays to look there first */
    const char *end = text.data + text.size;
    char point = (char)(notation->decimal_separator ? notation->decimal_separator : '.');
    if (G_LIKELY(text.size > CENTS && end[-CENTS - 1] == point))
        return field_quick_places(text, CENTS, value);
    uint64_t differences = word_before(end) ^ EACH_BYTE(point);
    uint64_t points = ~(((differences & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | differences) & EACH_BYTE(0x80);
    size_t places = points ? (size_t)__builtin_clzll(points) / 8 : 0;
    if (!points || places >= text.size)
        return field_quick_places(text, 0, value);
    return places > 0 && !(places == 3 && notation->point_may_group) && field_quick_places(text, places, value);
}

INLINE bool field_read_quickly(BatchType type, const Notation *notation, BatchBytes text, BatchValue *value)
{
    return type == BATCH_INT ? field_quick_int(text, value)
                             : type == BATCH_DECIMAL && field_quick_decimal(notation, text, value);
}

/* As field_parse(), for text in the window. */
INLINE bool field_read(const Column *column, const Notation *notation, BatchBytes text, BatchValue *value,
                       GError **error)
{
    if (column->type == BATCH_TEXT) {
        *value = batch_text(text.data, text.size);
        return true;
    }
    return field_read_quickly(column->type, notation, text, value) || field_parse(column, notation, text, value, error);
}
