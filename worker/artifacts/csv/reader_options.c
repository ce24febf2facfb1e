#include "worker/artifacts/csv/reader_options.h"

#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/input/field.h"

static bool refuse(const char *name, const char *value, const char *wanted, GError **error)
{
    return fail(error, "batch.config", "the property \"%s\" of csvReader must be %s, not \"%s\"", name, wanted, value);
}

static bool is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

static bool parse_quote(const char *text, CsvDialect *dialect, GError **error)
{
    if (is_word(text, "none"))
        return true;
    dialect->quote = text[0];
    return (g_ascii_ispunct(text[0]) && !text[1]) || refuse("quote", text, "one ASCII mark, or \"none\"", error);
}

static bool parse_delimiter(const char *text, CsvDialect *dialect, GError **error)
{
    if (is_word(text, "whitespace"))
        return true;
    if (is_word(text, "tab") || g_str_equal(text, "\\t"))
        text = "\t";
    if (!g_utf8_validate(text, -1, NULL) || g_utf8_strlen(text, -1) != 1 || strpbrk(text, "\r\n") ||
        *text == dialect->quote)
        return refuse("delimiter", text, "\"tab\", \"whitespace\", or one character other than the quote", error);
    g_strlcpy(dialect->delimiter, text, sizeof dialect->delimiter);
    return true;
}

static bool parse_comment(const char *text, CsvDialect *dialect, GError **error)
{
    if (g_strlcpy(dialect->comment, text, sizeof dialect->comment) < sizeof dialect->comment && !strpbrk(text, "\r\n"))
        return true;
    return refuse("comment", text, "the start of a line, of at most 32 bytes", error);
}

bool csv_options_parse(BatchContext *ctx, CsvOptions *options, GError **error)
{
    const char *columns = batch_property(ctx, "columns"), *delimiter = batch_property(ctx, "delimiter");
    const char *comment = batch_property(ctx, "comment"), *decimal_separator = batch_property(ctx, "decimal-separator");
    *options =
        (CsvOptions){.null = batch_property(ctx, "null"),
                     .header = batch_property_bool(ctx, "header"),
                     .skip_lines = batch_property_count(ctx, "skip-lines", 0),
                     .dialect.trim = batch_property(ctx, "trim") ? batch_property_bool(ctx, "trim") : columns != NULL,
                     .delimiter_given = delimiter != NULL};
    return parse_quote(batch_property(ctx, "quote"), &options->dialect, error) &&
           parse_delimiter(delimiter ? delimiter : ",", &options->dialect, error) &&
           (!comment || parse_comment(comment, &options->dialect, error)) &&
           field_decimal_separator(decimal_separator, &options->decimal_separator, error) &&
           (!columns || columns_parse(columns, &options->columns, error));
}

void csv_options_clear(CsvOptions *options)
{
    columns_clear(&options->columns);
}
