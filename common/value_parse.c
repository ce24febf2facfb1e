#include "common/value_parse.h"

#include "common/text_cursor.h"

enum { QUOTED_CHARACTERS = 60 };

static const char no_break_space[] = "\u00a0";

BatchBytes text_trim(BatchBytes text)
{
    if (text.size == 0)
        return text;
    TextCursor rest = {text.data, text.data + text.size};
    do
        while (g_ascii_isspace(cursor_peek(&rest)))
            rest.at++;
    while (cursor_take(&rest, no_break_space));
    while (!cursor_done(&rest))
        if (g_ascii_isspace(rest.end[-1]))
            rest.end--;
        else if (rest.end - rest.at >= 2 && memcmp(rest.end - 2, no_break_space, 2) == 0)
            rest.end -= 2;
        else
            break;
    return (BatchBytes){rest.at, rest.end - rest.at};
}

static ParseResult bool_parse(BatchBytes text, BatchValue *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        TextCursor cursor = {text.data, text.data + text.size};
        if (cursor_take(&cursor, words[i]) && cursor_done(&cursor)) {
            *value = batch_bool(i % 2);
            return PARSE_OK;
        }
    }
    return PARSE_INVALID;
}

static bool is_about_time(BatchType type)
{
    return type == BATCH_DATE || type == BATCH_TIMESTAMP;
}

static ParseResult parse(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value)
{
    if (text.size == 0)
        return PARSE_INVALID;
    if (type == BATCH_BOOL)
        return bool_parse(text, value);
    if (is_about_time(type))
        return date_parse(notation->date_format, type, text, value);
    return number_parse(notation, type, text, value);
}

static void append_quoted(GString *message, BatchBytes text)
{
    g_autofree char *valid = g_utf8_make_valid(text.size ? text.data : "", (gssize)MIN(text.size, 1024));
    g_string_append_c(message, '"');
    const char *at = valid;
    for (int count = 0; *at && count < QUOTED_CHARACTERS; count++, at = g_utf8_next_char(at))
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(message, "\\x%02x", *at);
        else
            g_string_append_unichar(message, g_utf8_get_char(at));
    g_string_append(message, *at ? "...\"" : "\"");
}

static void append_cause(GString *message, const Notation *notation, BatchType type, ParseResult result)
{
    static const struct {
        const char *name, *range;
    } types[BATCH_RECORD + 1] = {
        [BATCH_BOOL] = {"true or false", NULL},
        [BATCH_INT] = {"a whole number", "does not fit in 64 bits"},
        [BATCH_FLOAT] = {"a number", "is too large for a float"},
        [BATCH_DECIMAL] = {"a decimal", "has more than 38 digits"},
        [BATCH_DATE] = {"a date", "has a time of day or a time zone, which a date cannot hold"},
        [BATCH_TIMESTAMP] = {"a timestamp", "is finer than a microsecond, or outside the years 1 to 9999"},
    };
    if (result == PARSE_AMBIGUOUS)
        g_string_append_printf(message, " can be read as more than one %s", is_about_time(type) ? "date" : "number");
    else if (result == PARSE_ROUNDED)
        g_string_append(message, " has lost its last digits, as long numbers do in a spreadsheet");
    else if (result == PARSE_OUT_OF_RANGE)
        g_string_append_printf(message, " %s", types[type].range);
    else if (is_about_time(type) && notation->date_format)
        g_string_append_printf(message, " is not %s of the form %s", types[type].name, notation->date_format);
    else
        g_string_append_printf(message, " is not %s", types[type].name);
}

bool scalar_parse_as(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value, GError **error)
{
    g_assert(type >= BATCH_BOOL && type <= BATCH_TIMESTAMP);
    ParseResult result = parse(notation, type, text_trim(text), value);
    if (result == PARSE_OK)
        return true;
    g_autoptr(GString) message = g_string_new(NULL);
    append_quoted(message, text);
    append_cause(message, notation, type, result);
    g_set_error_literal(error, g_quark_from_static_string("batch.data.value"), (int)result, message->str);
    return false;
}

bool scalar_parse(BatchType type, BatchBytes text, BatchValue *value, GError **error)
{
    return scalar_parse_as(&(Notation){0}, type, text, value, error);
}
