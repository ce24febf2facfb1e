#include "common/log.h"

#include <stdio.h>

#include "common/json.h"
#include "common/mask.h"
#include "common/value.h"

static bool as_json;

bool log_set_format(const char *name)
{
    as_json = g_str_equal(name, "json");
    return as_json || g_str_equal(name, "text");
}

const char *log_format(void)
{
    return as_json ? "json" : "text";
}

static void append_json(GString *line, const char *time, LogLevel level, const char *message)
{
    static const char *const levels[] = {
        [LOG_LEVEL_INFO] = "info", [LOG_LEVEL_WARNING] = "warning", [LOG_LEVEL_FATAL] = "error"};
    g_auto(Arena) arena = {0};
    BatchValue fields = value_map(&arena, 4);
    value_map_add(&fields, "time", value_of_string(time));
    value_map_add(&fields, "level", value_of_string(levels[level]));
    value_map_add(&fields, "program", value_of_string(g_get_prgname()));
    value_map_add(&fields, "message", value_of_string(message));
    json_append(line, &fields, false);
}

/* A message may quote a name that someone else chose, which must not be able to pass for a line of ours. */
static void append_text(GString *line, const char *time, const char *message)
{
    g_string_append_printf(line, "%s %s: ", time, g_get_prgname());
    for (const char *at = message; *at; at++) {
        if (*at == '\n')
            g_string_append(line, "\\n");
        else if (g_ascii_iscntrl(*at) && *at != '\t')
            g_string_append_printf(line, "\\u%04x", (unsigned)*at);
        else
            g_string_append_c(line, *at);
    }
}

void log_write(LogLevel level, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    mask_field(&message, NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    g_autoptr(GString) line = g_string_new(NULL);
    if (as_json)
        append_json(line, time, level, message);
    else if (level == LOG_LEVEL_FATAL)
        g_string_printf(line, "%s: %s", g_get_prgname(), message);
    else
        append_text(line, time, message);
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}
