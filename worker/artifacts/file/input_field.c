#include "worker/artifacts/file/input_field.h"

#include "common/error.h"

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

static const char *hint_for(const Column *column, BatchBytes text, ParseResult result)
{
    if (result == PARSE_OUT_OF_RANGE || column->type == BATCH_BOOL)
        return "";
    if (!has_digit(text))
        return "\nhint: If it stands for a missing value, name it in the property \"null\".";
    if (column->type == BATCH_DATE || column->type == BATCH_TIMESTAMP) {
        if (column->format)
            return "";
        return column->type == BATCH_DATE
                   ? "\nhint: Give its format in the property \"columns\", as in date(%d/%m/%Y) or date(%m/%d/%y)."
                   : "\nhint: Give its format in the property \"columns\", as in timestamp(%d/%m/%Y %H:%M).";
    }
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
