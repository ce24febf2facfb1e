/* Dates and timestamps: by a format, or else in any spelling that leaves no doubt. */
#include <time.h>

#include "common/calendar.h"
#include "common/text_cursor.h"
#include "common/value_parse.h"

enum { FORMATTED_ROOM = 256, MICROSECOND_DIGITS = 6 };

typedef struct {
    CivilDate date;
    int hour, minute, second, microsecond;
    bool too_fine; /* it has digits beyond the microsecond */
    bool zoned;
    int zone_seconds; /* ahead of UTC */
} Moment;

/* One of the three parts of a date. */
typedef struct {
    int number;
    size_t digits; /* 0 for a month's name */
} DatePart;

static void skip_any(TextCursor *cursor, const char *characters)
{
    while (cursor_peek(cursor) && strchr(characters, *cursor->at))
        cursor->at++;
}

/* Takes a name, or three or more of its first letters. Returns its number from 1, or 0. */
static int take_name(TextCursor *cursor, const char *const *names)
{
    size_t length = 0;
    while (cursor->at + length < cursor->end && g_ascii_isalpha(cursor->at[length]))
        length++;
    for (int i = 0; length >= 3 && names[i]; i++)
        if (g_ascii_strncasecmp(cursor->at, names[i], length) == 0) {
            cursor->at += length;
            return i + 1;
        }
    return 0;
}

static bool take_part(TextCursor *cursor, DatePart *part)
{
    static const char *const months[] = {"january", "february",  "march",   "april",    "may",      "june", "july",
                                         "august",  "september", "october", "november", "december", NULL};
    part->digits = cursor_take_number(cursor, &part->number);
    if (part->digits == 0)
        return (part->number = take_name(cursor, months)) > 0;
    if (g_ascii_isalpha(cursor_peek(cursor)))
        (void)(cursor_take(cursor, "st") || cursor_take(cursor, "nd") || cursor_take(cursor, "rd") ||
               cursor_take(cursor, "th"));
    return true;
}

static bool is_day(CivilDate date)
{
    int64_t days;
    return calendar_days(date, &days);
}

static ParseResult arrange_parts(DatePart first, DatePart second, DatePart third, CivilDate *date)
{
    if (first.digits == 4 && second.digits <= 2 && (third.digits == 1 || third.digits == 2)) {
        *date = (CivilDate){first.number, second.number, third.number};
        return PARSE_OK;
    }
    if (first.digits > 2 || second.digits > 2 || first.digits + second.digits == 0)
        return PARSE_INVALID;
    if (third.digits != 4)
        return third.digits == 2 ? PARSE_AMBIGUOUS : PARSE_INVALID;
    CivilDate day_first = {third.number, second.number, first.number};
    CivilDate month_first = {third.number, first.number, second.number};
    bool day_may_lead = first.digits > 0 && is_day(day_first);
    bool month_may_lead = second.digits > 0 && is_day(month_first);
    bool named = first.digits == 0 || second.digits == 0;
    if (!named && day_may_lead && month_may_lead && first.number != second.number)
        return PARSE_AMBIGUOUS;
    *date = (named ? second.digits == 0 : day_may_lead) ? day_first : month_first;
    return PARSE_OK;
}

static ParseResult take_date(TextCursor *cursor, CivilDate *date)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    if (take_name(cursor, weekdays))
        skip_any(cursor, "., ");
    DatePart parts[3];
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (i > 0)
            skip_any(cursor, "-/., ");
        if (!take_part(cursor, &parts[i]))
            return PARSE_INVALID;
        if (parts[0].digits == 8) {
            *date = (CivilDate){parts[0].number / 10000, parts[0].number / 100 % 100, parts[0].number % 100};
            return date->year >= 1000 ? PARSE_OK : PARSE_INVALID;
        }
    }
    return arrange_parts(parts[0], parts[1], parts[2], date);
}

static bool take_fraction(TextCursor *cursor, Moment *moment)
{
    const char *digits = cursor->at;
    size_t count = cursor_take_digits(cursor);
    for (size_t i = 0; i < MICROSECOND_DIGITS; i++)
        moment->microsecond = moment->microsecond * 10 + (i < count ? digits[i] - '0' : 0);
    for (size_t i = MICROSECOND_DIGITS; i < count; i++)
        moment->too_fine |= digits[i] != '0';
    return count > 0;
}

/* Takes 9:30, 09:30:15, 0930 or 093015, and returns how many of the three parts it had; 0 if it is none of these. */
static int take_clock(TextCursor *cursor, int *hour, int *minute, int *second)
{
    size_t digits = cursor_take_number(cursor, hour);
    if (digits == 4 || digits == 6) {
        int number = digits == 4 ? *hour * 100 : *hour;
        *hour = number / 10000;
        *minute = number / 100 % 100;
        *second = number % 100;
        return (int)digits / 2;
    }
    if (digits != 1 && digits != 2)
        return 0;
    if (!cursor_take(cursor, ":"))
        return 1;
    if (cursor_take_number(cursor, minute) != 2)
        return 0;
    if (!cursor_take(cursor, ":"))
        return 2;
    return cursor_take_number(cursor, second) == 2 ? 3 : 0;
}

static bool take_zone(TextCursor *cursor, Moment *moment)
{
    moment->zoned = cursor_take(cursor, "z") || cursor_take(cursor, "utc") || cursor_take(cursor, "gmt");
    bool behind = cursor_take(cursor, "-");
    if (!behind && !cursor_take(cursor, "+"))
        return true;
    int hour = 0, minute = 0, second = 0;
    moment->zoned = take_clock(cursor, &hour, &minute, &second) && hour < 24 && minute < 60 && second < 60;
    if (moment->zoned)
        moment->zone_seconds = (behind ? -1 : 1) * ((hour * 60 + minute) * 60 + second);
    return moment->zoned;
}

static bool take_time(TextCursor *cursor, Moment *moment)
{
    int parts = take_clock(cursor, &moment->hour, &moment->minute, &moment->second);
    if (parts == 3 && (cursor_take(cursor, ".") || cursor_take(cursor, ",")) && !take_fraction(cursor, moment))
        return false;
    skip_any(cursor, " ");
    bool afternoon = cursor_take(cursor, "pm");
    if (afternoon || cursor_take(cursor, "am")) {
        if (moment->hour < 1 || moment->hour > 12)
            return false;
        moment->hour = moment->hour % 12 + (afternoon ? 12 : 0);
        skip_any(cursor, " ");
    }
    return parts >= 2 && take_zone(cursor, moment);
}

static ParseResult read_freely(BatchBytes text, Moment *moment)
{
    TextCursor cursor = {text.data, text.data + text.size};
    ParseResult result = take_date(&cursor, &moment->date);
    if (cursor_done(&cursor))
        return result;
    if (!cursor_take(&cursor, "t"))
        skip_any(&cursor, ", ");
    return take_time(&cursor, moment) && cursor_done(&cursor) ? result : PARSE_INVALID;
}

/* strptime lacks %f, the fraction of a second, so the format is followed in two halves around it. */
static const char *follow_format(const char *text, const char *format, struct tm *fields, Moment *moment)
{
    const char *fraction = strstr(format, "%f");
    if (!fraction)
        return strptime(text, format, fields);
    g_autofree char *head = g_strndup(format, fraction - format);
    TextCursor cursor = {strptime(text, head, fields), strchr(text, '\0')};
    return cursor.at && take_fraction(&cursor, moment) ? strptime(cursor.at, fraction + 2, fields) : NULL;
}

static ParseResult read_formatted(const char *format, BatchBytes text, Moment *moment)
{
    char terminated[FORMATTED_ROOM];
    if (text.size >= sizeof terminated)
        return PARSE_INVALID;
    *(char *)mempcpy(terminated, text.data, text.size) = '\0';
    struct tm fields = {.tm_year = -1900, .tm_mday = 1};
    if (follow_format(terminated, format, &fields, moment) != terminated + text.size)
        return PARSE_INVALID;
    moment->date = (CivilDate){fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
    moment->hour = fields.tm_hour;
    moment->minute = fields.tm_min;
    moment->second = fields.tm_sec;
    moment->zoned = strstr(format, "%z") != NULL;
    moment->zone_seconds = (int)fields.tm_gmtoff;
    /* %Y would take the 27 of 2.1.27 for a year of antiquity. */
    char year[16];
    bool short_year = moment->date.year < 1000 &&
                      (g_snprintf(year, sizeof year, "%04d", moment->date.year), !strstr(terminated, year));
    return short_year ? PARSE_INVALID : PARSE_OK;
}

static ParseResult make_value(const Moment *moment, BatchType type, BatchValue *value)
{
    int64_t days;
    if (!calendar_days(moment->date, &days) || moment->hour > 23 || moment->minute > 59 || moment->second > 59)
        return PARSE_INVALID;
    int64_t seconds = (moment->hour * 60 + moment->minute) * 60 + moment->second - moment->zone_seconds;
    int64_t time = seconds * G_USEC_PER_SEC + moment->microsecond;
    if (type == BATCH_DATE) {
        *value = (BatchValue){.type = BATCH_DATE, .as.integer = days};
        return time || moment->zone_seconds || moment->too_fine ? PARSE_OUT_OF_RANGE : PARSE_OK;
    }
    *value =
        (BatchValue){.type = BATCH_TIMESTAMP, .scale = moment->zoned, .as.integer = days * MICROSECONDS_PER_DAY + time};
    CivilDate in_utc;
    bool in_calendar = !moment->zoned || calendar_date(days - (time < 0) + (time >= MICROSECONDS_PER_DAY), &in_utc);
    return in_calendar && !moment->too_fine ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

ParseResult date_parse(const char *format, BatchType type, BatchBytes text, BatchValue *value)
{
    Moment moment = {0};
    ParseResult result = format ? read_formatted(format, text, &moment) : read_freely(text, &moment);
    return result == PARSE_OK ? make_value(&moment, type, value) : result;
}
