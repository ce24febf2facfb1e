#include "common/clock.h"

#include "common/error.h"

bool duration_parse(const char *text, Millis *duration, GError **error)
{
    static const struct {
        const char *name;
        double millis;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    char *unit = NULL;
    double amount = g_ascii_strtod(text, &unit);
    for (size_t i = 0; g_ascii_isdigit(text[0]) && i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(unit, units[i].name) && amount * units[i].millis < 1e15) {
            *duration = (Millis)(amount * units[i].millis + 0.5);
            return true;
        }
    }
    return fail(error, "batch.config", "\"%s\" is not a duration such as 500ms, 30s, 5m, 2h or 30d", text);
}
