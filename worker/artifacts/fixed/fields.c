#include "worker/artifacts/fixed/fields.h"

#include "common/error.h"
#include "common/text.h"
#include "worker/artifacts/file/input/field.h"
#include "worker/artifacts/fixed/number.h"

enum { ISO_DATE_WIDTH = 10, ISO_TIMESTAMP_WIDTH = 19 };

/* Padding is long and differs from row to row, so its end is found eight bytes at a time. */
static inline BatchBytes trim(BatchBytes text)
{
    const char *start = text.data, *end = start + text.size;
    uint64_t differences = 0;
    while (end > start && !(differences = word_before(end) ^ EACH_BYTE(' ')))
        end -= MIN(sizeof differences, (size_t)(end - start));
    if (end > start)
        end -= MIN((size_t)__builtin_clzll(differences) / 8, (size_t)(end - start));
    while (start < end && *start == ' ')
        start++;
    return (BatchBytes){start, (size_t)(end - start)};
}

/* A mainframe puts a number's sign last as often as first, and a report leaves spaces after a first one. */
static bool read_signed(const FieldRules *rules, const Column *column, BatchBytes text, BatchValue *value,
                        GError **error)
{
    bool number = column->type == BATCH_INT || column->type == BATCH_DECIMAL || column->type == BATCH_FLOAT;
    char first = text.data[0], last = text.data[text.size - 1];
    bool after = last == '+' || last == '-';
    bool apart = (first == '+' || first == '-') && text.size > 1 && text.data[1] == ' ';
    if (!number || text.size == 1 || after == apart)
        return field_parse(column, &rules->notation, text, value, error);
    BatchBytes digits = trim((BatchBytes){text.data + apart, text.size - 1});
    g_autofree char *usual = g_malloc(digits.size + 1);
    usual[0] = (char)(apart ? first : last);
    memcpy(usual + 1, digits.data, digits.size);
    return field_parse(column, &rules->notation, (BatchBytes){usual, digits.size + 1}, value, error);
}

INLINE bool read_text(const FieldRules *rules, const Column *column, BatchBytes field, BatchValue *value,
                      GError **error)
{
    BatchBytes text = trim(field);
    if (G_UNLIKELY(rules->null.data) && text.size == rules->null.size &&
        memcmp(text.data, rules->null.data, text.size) == 0) {
        *value = (BatchValue){0};
        return true;
    }
    if (column->type == BATCH_TEXT) {
        *value = rules->trim ? batch_text(text.data, text.size) : batch_text(field.data, field.size);
        return true;
    }
    if (text.size == 0) {
        *value = (BatchValue){0};
        return true;
    }
    if (column->storage != STORED_PLAIN) {
        if (column->storage == STORED_ZONED)
            return number_from_zoned_text(column, text, value, error);
        if (!field_quick_int(text, value))
            return number_from_implied(column, text, value, error);
        *value = decimal_make(value->as.integer, column->places);
        return true;
    }
    if (column->type == BATCH_INT && field_quick_int(text, value))
        return true;
    if (column->type == BATCH_DECIMAL && field_quick_decimal(&rules->notation, text, value))
        return true;
    return read_signed(rules, column, text, value, error);
}

static bool read_stored(FieldRules *rules, Input *input, const Column *column, BatchBytes field, BatchValue *value,
                        GError **error)
{
    if (column->storage == STORED_PACKED)
        return number_from_packed(column, field, input->line_ends.space, value, error);
    if (column->storage == STORED_ZONED && input->line_ends.space == EBCDIC_SPACE)
        return number_from_zoned_ebcdic(column, field, value, error);
    BatchBytes text;
    if (charset_decode(&rules->charset, input, field, &text))
        return read_text(rules, column, text, value, error);
    return fail(error, "batch.data.parse",
                "column \"%s\": the bytes are not %s\nhint: Set the property \"encoding\" to the file's own. If it is "
                "right, the \"widths\" cut a character in two.",
                column->name, input_file_encoding(input->file));
}

/* The end of that many characters, or of the text. */
static const char *pass_characters(const char *at, const char *end, size_t count)
{
    for (; at < end; at++)
        if ((*at & 0xC0) != 0x80 && count-- == 0)
            break;
    return at;
}

/* The least of a field that a line must have, if it lost nothing but spaces. A number that is cut looks like another
 * number, and a typed field that is missing altogether looks like a null. */
static size_t least_width(const FieldRules *rules, const Column *column, size_t width, size_t present)
{
    if (column->type == BATCH_TEXT || (rules->pad_short_lines && (present == 0 || column->storage == STORED_PLAIN)))
        return 0;
    if (column->type == BATCH_BOOL)
        return 1;
    if (column->type == BATCH_DATE && !column->format)
        return MIN(width, ISO_DATE_WIDTH);
    return column->type == BATCH_TIMESTAMP && !column->format ? MIN(width, ISO_TIMESTAMP_WIDTH) : width;
}

static const char *unit_name(const FieldRules *rules)
{
    return rules->layouts.in_bytes ? "bytes" : "characters";
}

static bool check_short(const FieldRules *rules, const Layout *layout, size_t length, bool ascii, GError **error)
{
    for (size_t i = 0, offset = 0; i < layout->columns.count; offset += layout->widths[i++]) {
        const Column *column = &layout->columns.items[i];
        size_t present = length - MIN(length, offset);
        if (present >= least_width(rules, column, layout->widths[i], present))
            continue;
        return fail(error, "batch.data.parse", "expected %zu %s, found %zu: column \"%s\" is %s\nhint: %s",
                    layout->width, unit_name(rules), length, column->name, present > 0 ? "cut off" : "missing",
                    ascii || rules->layouts.in_bytes
                        ? "If the file has lost only the spaces that ended its lines, set the property "
                          "\"pad-short-lines\" to true."
                        : "If the widths count bytes, set the property \"unit\" to bytes. If the file has lost only "
                          "the spaces that ended its lines, set \"pad-short-lines\" to true.");
    }
    return true;
}

static bool fail_on_unit(const Layout *layout, size_t length, GError **error)
{
    return fail(error, "batch.data.parse",
                "the record has the %zu bytes that the widths add up to, but only %zu characters\nhint: Set the "
                "property \"unit\" to what the widths count: bytes or characters.",
                layout->width, length);
}

static bool check_length(const FieldRules *rules, const Input *input, const Layout *layout, BatchBytes record,
                         bool ascii, GError **error)
{
    const char *end = record.data + record.size;
    size_t length = record.size;
    for (const char *at = record.data; !ascii && at < end; at++)
        length -= (*at & 0xC0) == 0x80;
    if (length < layout->width) {
        size_t before_last = MIN(record.size, layout->width - layout->widths[layout->columns.count - 1]);
        if (rules->doubt_unit && record.size == layout->width && !text_is_ascii(record.data, before_last))
            return fail_on_unit(layout, length, error);
        return check_short(rules, layout, length, ascii, error);
    }
    /* With a record-length, what the widths leave over is filler. */
    char space = (char)(rules->layouts.in_bytes ? input->line_ends.space : ' ');
    for (size_t i = 1; !rules->layouts.record_length && i <= length - layout->width; i++)
        if (*(end - i) != space && *(end - i) != '\t')
            return fail(
                error, "batch.data.parse",
                "expected %zu %s, found %zu\nhint: The \"widths\" must cover the whole line. If the file has no "
                "line ends, set the property \"record-length\".",
                layout->width, unit_name(rules), length);
    return true;
}

/* For a record whose widths are its bytes, and which needs no decoding. */
static bool read_ascii(const FieldRules *rules, const Layout *layout, BatchBytes record, BatchValue *values,
                       GError **error)
{
    const char *at = record.data, *end = at + record.size;
    for (size_t i = 0; i < layout->columns.count; i++) {
        size_t size = MIN(layout->widths[i], (size_t)(end - at));
        if (!read_text(rules, &layout->columns.items[i], (BatchBytes){at, size}, &values[i], error))
            return false;
        at += size;
    }
    return true;
}

bool fields_read(FieldRules *rules, Input *input, const Layout *layout, BatchBytes record, BatchValue *values,
                 GError **error)
{
    bool in_bytes = rules->layouts.in_bytes, ascii = text_is_ascii(record.data, record.size);
    if (G_UNLIKELY(record.size != layout->width || !(in_bytes || ascii)) &&
        !check_length(rules, input, layout, record, in_bytes || ascii, error))
        return false;
    if (ascii && !(in_bytes && (rules->charset.decoder || rules->layouts.has_packed)))
        return read_ascii(rules, layout, record, values, error);

    const char *at = record.data, *end = at + record.size;
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        size_t width = layout->widths[i];
        BatchBytes field = {at,
                            in_bytes ? MIN(width, (size_t)(end - at)) : (size_t)(pass_characters(at, end, width) - at)};
        if (in_bytes ? !read_stored(rules, input, column, field, &values[i], error)
                     : !read_text(rules, column, field, &values[i], error))
            return false;
        at += field.size;
    }
    return true;
}
