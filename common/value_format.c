/* Values to text. */
#include <math.h>

#include "common/calendar.h"
#include "common/decimal.h"
#include "common/digits.h"
#include "common/json.h"
#include "common/value.h"
#include "common/value_text.h"

__extension__ typedef unsigned __int128 Magnitude;

/* Exactly `width` digits, with leading zeros. */
static char *format_padded(uint32_t number, int width, char *out)
{
    digits_store(out, digits_spread(number) >> 8 * (SHORT_DIGITS - width));
    return out + width;
}

static char *format_long(Magnitude magnitude, unsigned scale, char *out)
{
    char padded[5 * SHORT_DIGITS];
    char *const end = padded + sizeof padded, *first = end;
    memset(padded, '0', sizeof padded);
    for (; magnitude > UINT64_MAX; magnitude /= SHORT_LIMIT)
        format_padded((uint32_t)(magnitude % SHORT_LIMIT), SHORT_DIGITS, first -= SHORT_DIGITS);
    for (uint64_t rest = (uint64_t)magnitude; rest > 0; rest /= SHORT_LIMIT)
        format_padded((uint32_t)(rest % SHORT_LIMIT), SHORT_DIGITS, first -= SHORT_DIGITS);

    char *point = end - scale;
    first = MIN(first, point - 1);
    while (first < point - 1 && *first == '0')
        first++;
    out = mempcpy(out, first, (size_t)(point - first));
    *out = '.';
    return scale > 0 ? mempcpy(out + 1, point, scale) : out;
}

static char *format_decimal(Digits digits, unsigned scale, char *out)
{
    *out = '-';
    out += digits < 0;
    Magnitude magnitude = digits < 0 ? -(Magnitude)digits : (Magnitude)digits;
    if (magnitude < SHORT_LIMIT && scale < SHORT_DIGITS)
        return digits_format_short((uint32_t)magnitude, scale, out);
    return format_long(magnitude, scale, out);
}

/* Most floats in files began as short decimals. With up to 15 digits both operands of the division are exact, so it
 * gives what reading those digits would. Returns NULL for other floats. */
static char *format_short_float(double real, char *out)
{
    double power = 1;
    for (unsigned scale = 0; scale <= DBL_DIG && fabs(real * power) < 1e15; scale++) {
        double digits = rint(real * power);
        if (digits / power == real)
            return format_decimal((int64_t)digits, scale, out);
        power *= 10;
    }
    return NULL;
}

static char *format_float(double real, char *out)
{
    if (isnan(real))
        return stpcpy(out, "NaN");
    if (isinf(real))
        return stpcpy(out, real < 0 ? "-Infinity" : "Infinity");
    if (real == 0)
        return stpcpy(out, signbit(real) ? "-0" : "0");
    char *end = format_short_float(real, out);
    if (end)
        return end;
    /* %g drops trailing zeros, so only a subnormal, which has less precision, needs a try with fewer digits. */
    for (int digits = isnormal(real) ? DBL_DIG : 1; digits <= DBL_DECIMAL_DIG; digits++) {
        const char format[] = {'%', '.', (char)('0' + digits / 10), (char)('0' + digits % 10), 'g', '\0'};
        if (g_ascii_strtod(g_ascii_formatd(out, SCALAR_TEXT_ROOM, format, real), NULL) == real)
            break;
    }
    return out + strlen(out);
}

static char *format_part(char before, int64_t number, int width, char *out)
{
    *out = before;
    return format_padded((uint32_t)number, width, out + 1);
}

static char *format_date(int64_t days, char *out)
{
    CivilDate date;
    if (!calendar_date(days, &date))
        return stpcpy(out, days < 0 ? "-infinity" : "infinity");
    out = format_padded((uint32_t)date.year, 4, out);
    out = format_part('-', date.month, 2, out);
    return format_part('-', date.day, 2, out);
}

static char *format_timestamp(int64_t microseconds, bool utc, char *out)
{
    int64_t days = microseconds / MICROSECONDS_PER_DAY, time = microseconds % MICROSECONDS_PER_DAY;
    if (time < 0) {
        days--;
        time += MICROSECONDS_PER_DAY;
    }
    int64_t seconds = time / G_USEC_PER_SEC, fraction = time % G_USEC_PER_SEC;
    out = format_date(days, out);
    out = format_part('T', seconds / 3600, 2, out);
    out = format_part(':', seconds / 60 % 60, 2, out);
    out = format_part(':', seconds % 60, 2, out);
    if (fraction > 0)
        out = format_part('.', fraction, 6, out) - (fraction % 1000 == 0 ? 3 : 0);
    *out = 'Z';
    return out + utc;
}

char *scalar_format(const BatchValue *value, char *room)
{
    switch (value->type) {
    case BATCH_BOOL:
        return stpcpy(room, value->as.integer ? "true" : "false");
    case BATCH_INT:
        return format_decimal(value->as.integer, 0, room);
    case BATCH_DECIMAL:
        return format_decimal(decimal_digits(value), value->scale, room);
    case BATCH_FLOAT:
        return format_float(value->as.real, room);
    case BATCH_DATE:
        return format_date(value->as.integer, room);
    case BATCH_TIMESTAMP:
        return format_timestamp(value->as.integer, value->scale != 0, room);
    default:
        return room;
    }
}

void value_append_text(GString *out, const BatchValue *value)
{
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
        g_string_append_len(out, value->as.text, value->length);
    } else if (value_is_container(value)) {
        json_append(out, value, false);
    } else {
        char room[SCALAR_TEXT_ROOM];
        g_string_append_len(out, room, scalar_format(value, room) - room);
    }
}

char *value_to_text(const BatchValue *value)
{
    GString *text = g_string_new(NULL);
    value_append_text(text, value);
    return g_string_free(text, false);
}
