#include "worker/artifacts/csv/reader_options.h"

#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/input_file.h"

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

static bool parse_decimal_separator(const char *text, CsvOptions *options, GError **error)
{
    options->decimal_separator = text[0];
    return g_str_equal(text, ".") || g_str_equal(text, ",") ||
           refuse("decimal-separator", text, "\".\" or \",\"", error);
}

bool csv_options_parse(CsvPropertyGetter get, void *source, CsvOptions *options, GError **error)
{
    const char *columns = get(source, "columns"), *delimiter = get(source, "delimiter"), *trim = get(source, "trim");
    const char *comment = get(source, "comment"), *decimal_separator = get(source, "decimal-separator");
    *options = (CsvOptions){.file = get(source, "file"),
                            .encoding = get(source, "encoding"),
                            .null = get(source, "null"),
                            .header = is_word(get(source, "header"), "true"),
                            .skip_lines = g_ascii_strtoull(get(source, "skip-lines"), NULL, 10),
                            .dialect.trim = trim ? is_word(trim, "true") : columns != NULL,
                            .delimiter_given = delimiter != NULL};
    return parse_quote(get(source, "quote"), &options->dialect, error) &&
           parse_delimiter(delimiter ? delimiter : ",", &options->dialect, error) &&
           (!comment || parse_comment(comment, &options->dialect, error)) &&
           (!decimal_separator || parse_decimal_separator(decimal_separator, options, error)) &&
           (!options->encoding || input_encoding_check(options->encoding, error)) &&
           (!columns || columns_parse(columns, &options->columns, error));
}

void csv_options_clear(CsvOptions *options)
{
    columns_clear(&options->columns);
}
