/* pace.h: how fast a step or partition is going, judged by the last few seconds. */
#pragma once
#include <stdint.h>

#include "common/clock.h"

typedef struct {
    Millis time;
    uint64_t rows;
    double share; /* of the work, from 0 to 1 */
} PaceSample;

/* Starts as zeros. */
typedef struct {
    bool begun;
    PaceSample older, newer;
} Pace;

/* Each is 0 while it is not known. */
typedef struct {
    double rows_per_second;
    Millis left;
} Forecast;

Forecast pace_forecast(Pace *pace, PaceSample now);
