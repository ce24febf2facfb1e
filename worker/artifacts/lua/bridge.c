#include "worker/artifacts/lua/bridge.h"

#include <glib.h>

#include "common/calendar.h"
#include "common/json.h"
#include "worker/artifacts/builtin.h"

ScriptCall script_call;

bool script_parse(BatchType type, const char *text, size_t size, BatchValue *value)
{
    return batch_parse(script_call.ctx, type, (BatchBytes){text, size}, value);
}

bool script_try_parse(BatchType type, const char *text, size_t size, BatchValue *value)
{
    const char *error_class = NULL, *message = NULL;
    if (script_parse(type, text, size, value))
        return true;
    batch_catch(script_call.ctx, &error_class, &message);
    return false;
}

bool script_days(int year, int month, int day, int64_t *days)
{
    return calendar_days((CivilDate){year, month, day}, days);
}

char *script_format_time(int year, int month, int day, int64_t microseconds, const char *format)
{
    if (!g_utf8_validate(format, -1, NULL))
        return NULL;
    g_autoptr(GDateTime) midnight = g_date_time_new_utc(year, month, day, 0, 0, 0);
    g_autoptr(GDateTime) time = g_date_time_add(midnight, microseconds);
    return g_date_time_format(time, format);
}

bool script_json_encode(BatchValue *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!json_append(text, value, false))
        return batch_fail(script_call.ctx, "batch.data.value", "JSON cannot hold bytes that are not UTF-8");
    *value = builtin_copy_text(script_call.ctx, text->str, text->len);
    return true;
}

bool script_json_decode(const char *text, size_t size, BatchValue *value)
{
    static Arena arena;
    arena_reset(&arena);
    g_autoptr(GError) error = NULL;
    return json_parse((BatchBytes){text, size}, &arena, value, &error) || builtin_fail(script_call.ctx, error);
}
