#include "worker/artifacts/sql/column.h"

#include <float.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/value.h"
#include "common/value_text.h"

const double sql_powers_of_ten[DBL_DIG + 1] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static SqlType type_of(const BatchValue *value)
{
    if (value_is_container(value))
        return SQL_JSON;
    return value->type == BATCH_TIMESTAMP && value->scale ? SQL_INSTANT : value->type;
}

static bool is_exact(int type)
{
    return type == BATCH_INT || type == BATCH_DECIMAL;
}

static bool is_number(int type)
{
    return is_exact(type) || type == BATCH_FLOAT || type == SQL_NUMBER;
}

SqlType sql_type_widen(SqlType so_far, const BatchValue *value)
{
    SqlType type = type_of(value);
    if (type == SQL_UNKNOWN || type == so_far)
        return so_far;
    if (so_far == SQL_UNKNOWN)
        return type;
    if (is_exact(so_far) && is_exact(type))
        return (SqlType)BATCH_DECIMAL;
    return is_number(so_far) && is_number(type) ? SQL_NUMBER : SQL_MIXED;
}

/* A quick test, which counts zeros at the end too, and gives up on long numbers. */
static bool is_surely_within(const BatchValue *number, int digit_count)
{
    Digits digits = decimal_digits(number);
    int64_t limit = (int64_t)sql_powers_of_ten[CLAMP(digit_count, 0, DBL_DIG)];
    return digits < limit && digits > -limit;
}

/* An exact number, less the zeros at its end. Both counts may be negative: 1200 has -2 places. */
typedef struct {
    int whole_digits, places;
} Extent;

static Extent extent_of(const BatchValue *number)
{
    char text[SCALAR_TEXT_ROOM];
    const char *end = scalar_format(number, text), *first = NULL, *last = NULL, *point = end;
    for (const char *at = text; at < end; at++) {
        if (*at == '.')
            point = at;
        if (*at >= '1' && *at <= '9') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first)
        return (Extent){INT16_MIN, INT16_MIN};
    return (Extent){(int)(point - first) + (first > point), (int)(last - point) + (last < point)};
}

static bool refuse_number(const BatchValue *number, const char *fault, int limit, const char *hint, GError **error)
{
    char text[SCALAR_TEXT_ROOM];
    int length = (int)(scalar_format(number, text) - text);
    return fail(error, "batch.data.value", "%.*s has more than the %d %s that the column keeps%s", length, text, limit,
                fault, hint);
}

static bool check_places(const SqlColumn *column, const BatchValue *number, GError **error)
{
    int room = column->size - column->places;
    if (number->scale <= column->places && is_surely_within(number, room + number->scale))
        return true;
    Extent extent = extent_of(number);
    if (extent.places > column->places)
        return refuse_number(number, "decimal places", column->places, "\nhint: Round it in the processor.", error);
    return extent.whole_digits <= room || refuse_number(number, "digits before the point", room, "", error);
}

static bool check_float(const SqlColumn *column, const BatchValue *number, GError **error)
{
    if (is_surely_within(number, DBL_DIG))
        return true;
    Digits digits = decimal_digits(number);
    int64_t largest = column->keeps == SQL_KEEPS_FLOAT ? INT64_C(1) << DBL_MANT_DIG : INT64_MAX;
    if (number->scale == 0 && digits <= largest && digits >= -largest - (largest == INT64_MAX))
        return true;
    Extent extent = extent_of(number);
    return extent.whole_digits + extent.places <= DBL_DIG ||
           refuse_number(number, "digits", DBL_DIG,
                         "\nhint: Round it in the processor, or give the column a type that keeps every digit: TEXT "
                         "in SQLite, NUMERIC in PostgreSQL.",
                         error);
}

/* The database does this check too, but does not name the column. SQL lets it drop spaces from the end. */
static bool check_length(const SqlColumn *column, const BatchValue *text, GError **error)
{
    uint32_t length = text->length;
    if (length <= (uint32_t)column->size)
        return true;
    while (length > 0 && text->as.text[length - 1] == ' ')
        length--;
    long characters = g_utf8_strlen(text->as.text, length);
    return characters <= column->size ||
           fail(error, "batch.data.value", "the text has %ld characters, more than the %d that the column keeps",
                characters, column->size);
}

bool sql_column_check(const SqlColumn *column, const BatchValue *value, GError **error)
{
    switch (column->keeps) {
    case SQL_KEEPS_CHARACTERS:
        return value->type != BATCH_TEXT || check_length(column, value, error);
    case SQL_KEEPS_PLACES:
        return !is_exact(value->type) || check_places(column, value, error);
    case SQL_KEEPS_FLOAT:
    case SQL_KEEPS_INT_OR_FLOAT:
        return !is_exact(value->type) || check_float(column, value, error);
    default:
        return true;
    }
}
