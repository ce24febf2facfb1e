/* calendar.h: days since 1970-01-01, to and from the Gregorian calendar, for the years 1 to 9999. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

typedef struct {
    int year, month, day;
} CivilDate;

/* Both return false if there is no such day. */
bool calendar_days(CivilDate date, int64_t *days);
bool calendar_date(int64_t days, CivilDate *date);
