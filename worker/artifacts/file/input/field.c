#include "worker/artifacts/file/input/field.h"

#include <stdio.h>
#include <string.h>

#include "common/error.h"

bool field_decimal_separator(const char *given, char *separator, GError **error)
{
    *separator = (char)(given ? *given : '\0');
    return !given || g_str_equal(given, ".") || g_str_equal(given, ",") ||
           fail(error, "batch.config", "the property \"decimal-separator\" must be \".\" or \",\", not \"%s\"", given);
}

static bool has_digit(BatchBytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (g_ascii_isdigit(text.data[i]))
            return true;
    return false;
}

/* Whether another decimal separator than the one given would make a number of it. */
static bool is_number_elsewhere(const Column *column, BatchBytes text)
{
    BatchValue value;
    return number_parse(&(Notation){0}, column->type, text_trim(text), &value) != PARSE_INVALID;
}

/* For a number that is written with more than digits and separators; or NULL. */
static const char *hint_for_ornament(BatchBytes text)
{
#define AS_TEXT " Save the column as plain numbers, or read it as text and convert it in a processor."
    g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        if (*at == '%' || g_unichar_type(g_utf8_get_char(at)) == G_UNICODE_CURRENCY_SYMBOL)
            return "\nhint: A currency or percent sign is not dropped, since the amount depends on it." AS_TEXT;
    char first = text.data[0], last = text.data[text.size - 1];
    return (first == '(' && last == ')') || last == '-'
               ? "\nhint: A negative number needs a minus sign before it." AS_TEXT
               : NULL;
}

/* The format of what follows a date. */
static const char *time_format_of(const char *rest)
{
    const char *colon = strchr(rest, ':');
    bool has_seconds = colon && strchr(colon + 1, ':');
    if (strpbrk(rest, "Mm"))
        return has_seconds ? " %I:%M:%S %p" : " %I:%M %p";
    return has_seconds ? " %H:%M:%S" : colon ? " %H:%M" : "";
}

/* Those that a hint offers. They fit the text where they can, since they will be pasted. */
static char *formats_for(const Column *column, BatchBytes text)
{
    g_autofree char *given = g_strndup(text.data, text.size);
    char mark[2], year[5];
    int end = 0;
    if (sscanf(given, "%*2[0-9]%1[./-]%*2[0-9]%*1[./-]%4[0-9]%n", mark, year, &end) != 2)
        return g_strdup(column->type == BATCH_DATE ? "date(%d/%m/%Y) or date(%m/%d/%y)" : "timestamp(%d/%m/%Y %H:%M)");
    const char *type = column->type == BATCH_DATE ? "date" : "timestamp";
    g_autofree char *rest = g_strconcat(mark, strlen(year) > 2 ? "%Y" : "%y", time_format_of(given + end), NULL);
    return g_strdup_printf("%s(%%d%s%%m%s) or %s(%%m%s%%d%s)", type, mark, rest, type, mark, rest);
}

/* A hint that is no constant is also put in `made`, for the caller to free. */
static const char *hint_for(const Column *column, BatchBytes text, ParseResult result, char **made)
{
    if (result == PARSE_OUT_OF_RANGE || column->type == BATCH_BOOL)
        return "";
    if (result == PARSE_ROUNDED)
        return "\nhint: Export it again with the column formatted as text, or as a number with no decimal places. If "
               "the missing digits are truly zeros, read the column as a decimal.";
    if (!has_digit(text))
        return "\nhint: If it stands for a missing value, name it in the property \"null\".";
    if (column->type == BATCH_DATE || column->type == BATCH_TIMESTAMP) {
        if (column->format)
            return "";
        g_autofree char *formats = formats_for(column, text_trim(text));
        return *made = g_strdup_printf("\nhint: Give its format in the property \"columns\", as in %s.", formats);
    }
    const char *hint = hint_for_ornament(text_trim(text));
    if (hint)
        return hint;
    return result == PARSE_AMBIGUOUS || is_number_elsewhere(column, text)
               ? "\nhint: Set the property \"decimal-separator\" to the file's own, "
                 "\".\" or \",\"."
               : "";
}

bool field_parse(const Column *column, const Notation *notation, BatchBytes text, BatchValue *value, GError **error)
{
    if (column->type == BATCH_TEXT || text_trim(text).size == 0) {
        *value = column->type == BATCH_TEXT ? batch_text(text.data, text.size) : (BatchValue){0};
        return true;
    }
    Notation own = *notation;
    own.date_format = column->format;
    g_autoptr(GError) cause = NULL;
    g_autofree char *made = NULL;
    return scalar_parse_as(&own, column->type, text, value, &cause) ||
           fail(error, error_class(cause), "column \"%s\": %s%s", column->name, cause->message,
                hint_for(column, text, (ParseResult)cause->code, &made));
}
