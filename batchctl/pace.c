#include "batchctl/pace.h"

enum { SPEED_WINDOW = 5000, SHORTEST_MEASURE = 300, LONGEST_FORECAST = 500 * 3600 * 1000 };

static void remember(Pace *pace, PaceSample now)
{
    /* Waiting for the first row is not reading. Counts go back when a lost partition resumes from its checkpoint. */
    if (!pace->begun || now.rows < pace->newer.rows)
        *pace = (Pace){now.rows > 0, now, now};
    if (now.time - pace->newer.time >= SPEED_WINDOW && now.rows > pace->newer.rows) {
        pace->older = pace->newer;
        pace->newer = now;
    }
}

Forecast pace_forecast(Pace *pace, PaceSample now)
{
    remember(pace, now);
    PaceSample then = pace->older;
    double elapsed = (double)(now.time - then.time);
    if (elapsed < SHORTEST_MEASURE)
        return (Forecast){0};
    double left = now.share > then.share && now.share < 1 ? (1 - now.share) * elapsed / (now.share - then.share) : 0;
    return (Forecast){(double)(now.rows - then.rows) * 1000 / elapsed,
                      left < (double)LONGEST_FORECAST ? (Millis)left : 0};
}
