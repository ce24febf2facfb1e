#include "worker/artifacts/file/input/field.h"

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

static const char *hint_for(const Column *column, BatchBytes text, ParseResult result)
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
        return column->type == BATCH_DATE
                   ? "\nhint: Give its format in the property \"columns\", as in date(%d/%m/%Y) or date(%m/%d/%y)."
                   : "\nhint: Give its format in the property \"columns\", as in timestamp(%d/%m/%Y %H:%M).";
    }
    const char *hint = hint_for_ornament(text_trim(text));
    if (hint)
        return hint;
    return is_number_elsewhere(column, text) ? "\nhint: Set the property \"decimal-separator\" to the file's own, "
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
    return scalar_parse_as(&own, column->type, text, value, &cause) ||
           fail(error, error_class(cause), "column \"%s\": %s%s", column->name, cause->message,
                hint_for(column, text, (ParseResult)cause->code));
}
