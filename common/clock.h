/* clock.h: times and durations, in milliseconds. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef int64_t Millis;

static inline Millis clock_monotonic(void)
{
    return g_get_monotonic_time() / 1000;
}

static inline Millis clock_wall(void)
{
    return g_get_real_time() / 1000;
}

/* Reads 500ms, 30s, 5m, 2h or 30d. Fails with batch.config. */
bool duration_parse(const char *text, Millis *duration, GError **error);
