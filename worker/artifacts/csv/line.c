#include "worker/artifacts/csv/line.h"

#include <string.h>

#include "common/digits.h"
#include "common/error.h"
#include "common/processor.h"
#include "common/text.h"
#include "common/value.h"
#include "common/value_parse.h"
#include "common/value_text.h"
#include "worker/artifacts/file/encoding.h"

/* What a short field, its quotes and its delimiter may overwrite. */
enum { FIELD_ROOM = WINDOW_SIZE + 16 };

static bool set_delimiter(CsvStyle *style, const char *given, GError **error)
{
    const char *delimiter = g_ascii_strcasecmp(given, "tab") == 0 || g_str_equal(given, "\\t") ? "\t" : given;
    if (!g_utf8_validate(delimiter, -1, NULL) || g_utf8_strlen(delimiter, -1) != 1)
        return fail(error, "batch.config", "delimiter \"%s\" is not one character\nhint: For a tab, write \"tab\".",
                    given);
    if (g_ascii_isdigit(*delimiter) || strchr("\".\r\n", *delimiter))
        return fail(error, "batch.config", "the delimiter cannot be a quote, a digit, a full stop or a line end");
    style->delimiter_size = g_strlcpy(style->delimiter, delimiter, sizeof style->delimiter);
    memset(&style->delimiters, style->delimiter_size == 1 ? *delimiter : '"', sizeof style->delimiters);
    return true;
}

bool csv_style_init(CsvStyle *style, const char *delimiter, const char *dialect, GError **error)
{
    *style = (CsvStyle){.excel = g_ascii_strcasecmp(dialect, "excel") == 0};
    if (!style->excel && g_ascii_strcasecmp(dialect, "plain") != 0)
        return fail(error, "batch.config", "dialect \"%s\" is not known\nhint: It is \"plain\" or \"excel\".", dialect);
    return set_delimiter(style, delimiter, error);
}

static inline ByteVector is_syntax(const CsvStyle *style, ByteVector bytes)
{
    return (bytes == style->delimiters) | (bytes == '"') | (bytes == '\n') | (bytes == '\r');
}

static inline bool has_syntax(const CsvStyle *style, Window window)
{
    return window_mask(window, is_syntax(style, window.first), is_syntax(style, window.second)) != 0;
}

static bool is_negative_number(BatchBytes text)
{
    size_t digits = 0, points = 0;
    for (size_t i = 1; i < text.size; i++) {
        digits += g_ascii_isdigit(text.data[i]);
        points += text.data[i] == '.' || text.data[i] == ',';
    }
    return text.data[0] == '-' && digits > 0 && points <= 1 && 1 + digits + points == text.size;
}

/* A spreadsheet may pass over spaces before it looks for a formula. */
static bool is_formula(BatchBytes text)
{
    size_t at = 0;
    while (at < text.size && (text.data[at] == ' ' || text.data[at] == '\n'))
        at++;
    return at < text.size && text.data[at] && strchr("=+-@\t\r", text.data[at]) && !is_negative_number(text);
}

static char *write_quoted(BatchBytes field, bool defused, char *out)
{
    *out++ = '"';
    *out = '\'';
    out += defused;
    const char *at = field.data, *end = at + field.size;
    for (const char *quote; at < end && (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 1) {
        out = mempcpy(out, at, (size_t)(quote + 1 - at));
        *out++ = '"';
    }
    if (at < end)
        out = mempcpy(out, at, (size_t)(end - at));
    *out = '"';
    return out + 1;
}

/* An apostrophe before a field makes a spreadsheet take it as text. Returns false if the field is not UTF-8. */
static bool append_field(const CsvStyle *style, BatchBytes field, bool defused, bool quoted, GString *text)
{
    char *out = text_reserve(text, 2 * field.size + FIELD_ROOM);
    *out = '\'';
    quoted |= defused && *style->delimiter == '\'';
    uint32_t non_ascii = 0;
    for (size_t at = 0; at < field.size; at += WINDOW_SIZE) {
        Window window = window_load(field.data + at, field.size - at);
        window_store(window, out + defused + at);
        quoted |= has_syntax(style, window);
        non_ascii |= window_non_ascii(window);
    }
    if (non_ascii) {
        if (!text_is_utf8(field.data, field.size))
            return false;
        quoted |= style->delimiter_size > 1 && memmem(field.data, field.size, style->delimiter, style->delimiter_size);
    }
    out = quoted ? write_quoted(field, defused, out) : out + defused + field.size;
    text->len = (size_t)(out - text->str);
    return true;
}

static bool append_value(const CsvStyle *style, const BatchValue *value, bool quoted, GString *text)
{
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
        BatchBytes field = {value->as.text, value->length};
        return append_field(style, field, style->excel && is_formula(field), quoted, text);
    }
    if (value_is_container(value)) {
        g_autoptr(GString) json = g_string_new(NULL);
        value_append_text(json, value);
        return append_field(style, (BatchBytes){json->str, json->len}, false, quoted, text);
    }
    char room[SCALAR_TEXT_ROOM];
    return append_field(style, (BatchBytes){room, (size_t)(scalar_format(value, room) - room)}, false, quoted, text);
}

/* One test for most text. Besides syntax, it finds some control characters and all that is not ASCII. */
INLINE ByteVector is_notable(const CsvStyle *style, ByteVector bytes)
{
    return (bytes <= '\r') | (bytes == style->delimiters) | (bytes == '"');
}

INLINE char *write_short_text(const CsvStyle *style, const char *data, size_t size, char *out)
{
    if (size == 0)
        return out;
    Window window = window_load(data, size);
    window_store(window, out);
    if (G_LIKELY(!window_mask(window, is_notable(style, window.first), is_notable(style, window.second))))
        return out + size;
    if (window_non_ascii(window) && (style->delimiter_size > 1 || !window_is_common_utf8(window)))
        return NULL;
    if (!has_syntax(style, window))
        return out + size;
    if (window_between(window, '"', '"'))
        return NULL;
    window_store(window, out + 1);
    out[0] = out[size + 1] = '"';
    return out + size + 2;
}

/* Writes the values that most files consist of, within FIELD_ROOM. Returns the end, or NULL for any other value. */
INLINE char *write_short(const CsvStyle *style, const BatchValue *value, char *out)
{
    if (is_short_decimal(value))
        return digits_format_short((uint32_t)value->as.decimal.low, value->scale, out);
    if (value->type == BATCH_TEXT && value->length <= WINDOW_SIZE && !style->excel)
        return write_short_text(style, value->as.text, value->length, out);
    if (is_short_int(value))
        return digits_format_short((uint32_t)value->as.integer, 0, out);
    return value->type == BATCH_NULL ? out : NULL;
}

/* As csv_row_is_blank() would find it. Most text shows in its first byte that it is not. */
static inline bool is_blank_text(BatchBytes text)
{
    if (G_LIKELY(text.size > 0 && g_ascii_isgraph(*text.data)))
        return false;
    return text_trim(text).size == 0 || (text.size == 1 && *text.data == DOS_END_OF_FILE);
}

INLINE bool is_blank(const BatchValue *values, size_t count)
{
    for (const BatchValue *value = values; value < values + count; value++) {
        bool is_text = value->type == BATCH_TEXT || value->type == BATCH_BYTES;
        if (is_text ? !is_blank_text((BatchBytes){value->as.text, value->length}) : value->type != BATCH_NULL)
            return false;
    }
    return true;
}

/* Readers pass over a blank line, unless its fields are quoted. */
static void append_blank_line(const CsvStyle *style, const BatchValue *values, size_t count, GString *text)
{
    for (size_t i = 0; i < MAX(count, 1); i++) {
        if (i > 0)
            g_string_append(text, style->delimiter);
        append_value(style, count > 0 ? &values[i] : &(BatchValue){0}, true, text);
    }
    g_string_append(text, style->excel ? "\r\n" : "\n");
}

/* Returns how many values are sound. `style` may be a private copy of `shared`. */
INLINE size_t write_line(const CsvStyle *style, const CsvStyle *shared, const BatchValue *values, size_t count,
                         GString *text)
{
    char *out = text_reserve(text, count * FIELD_ROOM);
    for (const BatchValue *value = values, *last = values + count; value < last; value++) {
        char *end = write_short(style, value, out);
        if (G_UNLIKELY(!end)) {
            text->len = (size_t)(out - text->str);
            if (!append_value(shared, value, false, text))
                return (size_t)(value - values);
            end = text_reserve(text, count * FIELD_ROOM);
        }
        memcpy(end, style->delimiter, sizeof style->delimiter);
        out = end + style->delimiter_size;
    }
    out -= style->delimiter_size;
    *out = '\r';
    out += style->excel;
    memcpy(out, "\n", 2);
    text->len = (size_t)(out + 1 - text->str);
    return count;
}

size_t csv_append_line(const CsvStyle *style, const BatchValue *values, size_t count, GString *text)
{
    if (G_UNLIKELY(is_blank(values, count))) {
        append_blank_line(style, values, count, text);
        return count;
    }
    return write_line(style, style, values, count, text);
}

INLINE size_t append_records(const CsvStyle *shared, const BatchSchema *fields, const BatchItem *items, size_t count,
                             GString *text)
{
    const CsvStyle style = *shared; /* which no store can change, so it stays in registers */
    size_t width = fields->count;
    const BatchItem *item = items;
    for (; item < items + count; item++) {
        const BatchValue *record = &item->value, *values = record->as.many.values;
        if (G_UNLIKELY(record->type != BATCH_RECORD || record->as.many.schema != fields || is_blank(values, width)))
            break;
        size_t start = text->len;
        if (G_UNLIKELY(write_line(&style, shared, values, width, text) < width)) {
            text->len = start;
            break;
        }
    }
    return (size_t)(item - items);
}

FOR_NEWER_PROCESSORS static size_t append_records_newer(const CsvStyle *style, const BatchSchema *fields,
                                                        const BatchItem *items, size_t count, GString *text)
{
    return append_records(style, fields, items, count, text);
}

size_t csv_append_records(const CsvStyle *style, const BatchSchema *fields, const BatchItem *items, size_t count,
                          GString *text)
{
    return processor_is_newer() ? append_records_newer(style, fields, items, count, text)
                                : append_records(style, fields, items, count, text);
}
