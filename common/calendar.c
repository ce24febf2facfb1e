/* Years are counted from March here, so that a leap day is the last of its year. */
#include "common/calendar.h"

enum {
    DAYS_PER_400_YEARS = 146097,
    DAYS_PER_4_YEARS = 1461,
    EPOCH_FROM_YEAR_ZERO = 719468, /* 1970-01-01, from 0000-03-01 */
    FIRST_DAY = -719162,           /* 0001-01-01 */
    LAST_DAY = 2932896,            /* 9999-12-31 */
};

static int month_length(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap_day = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return lengths[month - 1] + leap_day;
}

/* From March on, each five months have 153 days. */
static unsigned days_before_month(unsigned months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

bool calendar_days(CivilDate date, int64_t *days)
{
    if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > month_length(date.year, date.month))
        return false;
    unsigned year = date.year - (date.month < 3);
    unsigned before_year = year * 365 + year / 4 - year / 100 + year / 400;
    *days = (int64_t)before_year + days_before_month((date.month + 9) % 12) + date.day - 1 - EPOCH_FROM_YEAR_ZERO;
    return true;
}

bool calendar_date(int64_t days, CivilDate *date)
{
    if (days < FIRST_DAY || days > LAST_DAY)
        return false;
    /* In quarter days, all centuries have one length, and so have all years of a century. */
    unsigned quarters = 4 * (unsigned)(days + EPOCH_FROM_YEAR_ZERO) + 3;
    unsigned century = quarters / DAYS_PER_400_YEARS;
    quarters = quarters % DAYS_PER_400_YEARS | 3;
    unsigned day_of_year = quarters % DAYS_PER_4_YEARS / 4;
    unsigned months_since_march = (5 * day_of_year + 2) / 153;
    date->day = (int)(day_of_year - days_before_month(months_since_march) + 1);
    date->month = (int)((months_since_march + 2) % 12 + 1);
    date->year = (int)(century * 100 + quarters / DAYS_PER_4_YEARS + (date->month < 3));
    return true;
}
