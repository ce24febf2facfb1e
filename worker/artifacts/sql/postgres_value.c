#include "worker/artifacts/sql/postgres_value.h"

#include <string.h>

#include "common/calendar.h"
#include "common/decimal.h"
#include "common/error.h"
#include "common/value_text.h"

enum {
    DAYS_TO_2000 = 10957, /* where the server counts time from */
    NUMERIC_NEGATIVE = 0x4000,
    LONGEST_SCALAR = 64,
};

__extension__ typedef unsigned __int128 Magnitude;

static bool is_string(const BatchValue *value)
{
    return value->type == BATCH_TEXT || value->type == BATCH_BYTES;
}

static bool is_text_type(uint32_t type)
{
    return type == PG_TEXT || type == PG_VARCHAR || type == PG_CHAR;
}

/* Binary */

bool postgres_has_binary(const BatchValue *value, uint32_t type)
{
    int64_t integer = value->as.integer;
    switch (value->type) {
    case BATCH_NULL:
        return true;
    case BATCH_BOOL:
        return type == PG_BOOL;
    case BATCH_INT:
        return type == PG_INT8 || type == PG_NUMERIC || (type == PG_INT4 && integer == (int32_t)integer) ||
               (type == PG_INT2 && integer == (int16_t)integer);
    case BATCH_FLOAT:
        return type == PG_FLOAT8;
    case BATCH_DECIMAL:
        return type == PG_NUMERIC;
    case BATCH_DATE:
        return type == PG_DATE;
    case BATCH_TIMESTAMP:
        return type == (value->scale ? PG_TIMESTAMPTZ : PG_TIMESTAMP);
    default:
        return is_string(value) && (is_text_type(type) || type == PG_BYTEA);
    }
}

/* Writes the low `size` bytes, high byte first. It may overwrite eight. */
static inline char *put(char *at, uint64_t number, size_t size)
{
    uint64_t bytes = GUINT64_TO_BE(number << (64 - 8 * size));
    memcpy(at, &bytes, sizeof bytes);
    return at + size;
}

/* Divides, and returns the remainder. A division of 128 bits is slow, and seldom needed. */
static inline unsigned divide(Magnitude *number, unsigned divisor)
{
    Magnitude quotient = *number >> 64 ? *number / divisor : (uint64_t)*number / divisor;
    unsigned remainder = (unsigned)*number - (unsigned)quotient * divisor;
    *number = quotient;
    return remainder;
}

/* A numeric is made of groups of four digits, which are aligned on the point. */
static char *put_numeric(char *at, Digits digits, int scale)
{
    Magnitude rest = digits < 0 ? -(Magnitude)digits : (Magnitude)digits;
    unsigned groups[DECIMAL_MAX_DIGITS / 4 + 3];
    int count = 0;
    /* Each divisor is spelled out, since dividing by a constant is several times faster. */
    if (scale % 4 == 1)
        groups[count++] = divide(&rest, 10) * 1000;
    else if (scale % 4 == 2)
        groups[count++] = divide(&rest, 100) * 100;
    else if (scale % 4 == 3)
        groups[count++] = divide(&rest, 1000) * 10;
    while (rest)
        groups[count++] = divide(&rest, 10000);

    at = put(at, (uint64_t)count, 2);
    at = put(at, (uint64_t)(count - (scale + 3) / 4 - 1), 2);
    at = put(at, digits < 0 ? NUMERIC_NEGATIVE : 0, 2);
    at = put(at, (uint64_t)scale, 2);
    while (count > 0)
        at = put(at, groups[--count], 2);
    return at;
}

static char *put_value(char *at, const BatchValue *value, uint32_t type)
{
    uint64_t bits = (uint64_t)value->as.integer;
    switch (type) {
    case PG_BOOL:
        return put(at, bits, 1);
    case PG_INT2:
        return put(at, bits, 2);
    case PG_INT4:
        return put(at, bits, 4);
    case PG_INT8:
    case PG_FLOAT8:
        return put(at, bits, 8);
    case PG_DATE:
        return put(at, bits - DAYS_TO_2000, 4);
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        return put(at, bits - DAYS_TO_2000 * MICROSECONDS_PER_DAY, 8);
    case PG_NUMERIC:
        return put_numeric(at, decimal_digits(value), value->type == BATCH_DECIMAL ? value->scale : 0);
    default:
        return value->length ? mempcpy(at, value->as.text, value->length) : at;
    }
}

void postgres_append_binary(GString *out, const BatchValue *value, uint32_t type)
{
    size_t start = out->len, room = LONGEST_SCALAR + (is_string(value) ? (size_t)value->length : 0);
    if (start + room >= out->allocated_len)
        g_string_set_size(out, start + room);
    char *data = out->str + start + sizeof(uint32_t);
    char *end = value->type == BATCH_NULL ? data : put_value(data, value, type);
    uint32_t length = GUINT32_TO_BE(value->type == BATCH_NULL ? UINT32_MAX : (uint32_t)(end - data));
    memcpy(out->str + start, &length, sizeof length);
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

/* Text */

static void append_hex(GString *out, const BatchValue *string)
{
    g_string_append(out, "\\x");
    for (uint32_t i = 0; i < string->length; i++) {
        unsigned char byte = (unsigned char)string->as.text[i];
        g_string_append_c(out, "0123456789abcdef"[byte >> 4]);
        g_string_append_c(out, "0123456789abcdef"[byte & 15]);
    }
}

bool postgres_append_text(GString *out, const BatchValue *value, uint32_t type, GError **error)
{
    if (is_string(value) && (type == PG_BYTEA || (value->type == BATCH_BYTES && !is_text_type(type)))) {
        append_hex(out, value);
        return true;
    }
    size_t from = out->len;
    if (is_string(value))
        g_string_append_len(out, value->as.text, value->length);
    else
        value_append_text(out, value);
    return !memchr(out->str + from, '\0', out->len - from) ||
           fail(error, "batch.data.value", "the text holds a NUL byte, which PostgreSQL cannot store");
}

void postgres_escape_for_copy(GString *out, size_t from)
{
    static const char special[] = "\\\t\n\r", letters[] = "\\tnr";
    from += strcspn(out->str + from, special);
    if (from == out->len)
        return;
    g_autofree char *rest = g_strdup(out->str + from);
    g_string_truncate(out, from);
    for (const char *at = rest; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            g_string_append_c(out, '\\');
        g_string_append_c(out, found ? letters[found - special] : *at);
    }
}

/* Results */

static BatchType type_from(uint32_t type)
{
    switch (type) {
    case PG_INT2:
    case PG_INT4:
    case PG_INT8:
        return BATCH_INT;
    case PG_FLOAT4:
    case PG_FLOAT8:
        return BATCH_FLOAT;
    case PG_NUMERIC:
        return BATCH_DECIMAL;
    case PG_DATE:
        return BATCH_DATE;
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        return BATCH_TIMESTAMP;
    default:
        return BATCH_TEXT;
    }
}

bool postgres_is_opaque(uint32_t type, bool loose_text)
{
    if (is_text_type(type))
        return loose_text;
    return type_from(type) == BATCH_TEXT && type != PG_BOOL && type != PG_BYTEA && type != PG_UUID;
}

static BatchValue parse_hex(Arena *arena, BatchBytes text)
{
    const char *digits = text.data + strlen("\\x");
    size_t size = (text.size - strlen("\\x")) / 2;
    unsigned char *bytes = arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(g_ascii_xdigit_value(digits[2 * i]) * 16 + g_ascii_xdigit_value(digits[2 * i + 1]));
    return batch_bytes(bytes, size);
}

BatchValue postgres_parse(Arena *arena, BatchBytes text, uint32_t type)
{
    if (type == PG_BOOL)
        return batch_bool(*text.data == 't');
    if (type == PG_BYTEA)
        return parse_hex(arena, text);
    BatchValue value;
    BatchType wanted = type_from(type);
    if ((wanted == BATCH_INT || wanted == BATCH_DECIMAL) && decimal_read_short(text, wanted == BATCH_DECIMAL, &value))
        return value;
    if (wanted != BATCH_TEXT && scalar_parse(wanted, text, &value, NULL))
        return value;
    return batch_text(arena_copy(arena, text.data, text.size), text.size);
}
