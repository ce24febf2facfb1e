/* durations.h: a built-in's property that is a duration. */
#pragma once
#include "common/clock.h"
#include "worker/artifacts/builtin.h"

/* Leaves `duration` as it is if the property is absent. Raises batch.config. */
static inline bool builtin_duration(BatchContext *ctx, const char *name, Millis *duration)
{
    const char *text = batch_property(ctx, name);
    g_autoptr(GError) error = NULL;
    return !text || duration_parse(text, duration, &error) ||
           batch_fail(ctx, "batch.config", "in the property \"%s\": %s", name, error->message);
}
