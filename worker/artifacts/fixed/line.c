#include "worker/artifacts/fixed/line.h"

#include "common/digits.h"
#include "common/error.h"
#include "common/text.h"
#include "common/value_text.h"
#include "common/window.h"
#include "worker/artifacts/file/output/number.h"

enum { SHORT_WIDTH = 2 * WINDOW_SIZE, SHORT_ROOM = SHORT_WIDTH + 2 * WINDOW_SIZE };

static bool append_spaces(Layouts *layouts, size_t count, GString *bytes, GError **error)
{
    memset(text_reserve(bytes, count), ' ', count);
    bytes->len += count;
    return output_encode(&layouts->encoder, bytes, bytes->len - count, error);
}

/* Gives the width of what is in `bytes` from `start` on, and encodes it. */
static bool encode_text(Layouts *layouts, GString *bytes, size_t start, size_t *width, GError **error)
{
    const char *text = bytes->str + start;
    size_t size = *width = bytes->len - start;
    if (!text_is_utf8(text, size))
        return fail(error, "batch.data.value", "the text is not UTF-8");
    for (size_t i = 0; i < size; i++) {
        *width -= (text[i] & 0xC0) == 0x80;
        bool next_line = layouts->encoder.ebcdic && text[i] == '\x85' && text[i - 1] == '\xC2';
        if (text[i] == '\n' || text[i] == '\r' || next_line)
            return fail(error, "batch.data.value", "the text holds a line end");
    }
    if (!output_encode(&layouts->encoder, bytes, start, error))
        return false;
    *width = layouts->in_bytes ? bytes->len - start : *width;
    return true;
}

static bool append_text(Layouts *layouts, const Column *column, size_t width, const BatchValue *value, GString *bytes,
                        GError **error)
{
    size_t start = bytes->len, used;
    value_append_text(bytes, value);
    while (bytes->len > start && bytes->str[bytes->len - 1] == ' ')
        bytes->len--;
    if (!encode_text(layouts, bytes, start, &used, error))
        return false;
    if (used <= width)
        return append_spaces(layouts, width - used, bytes, error);
    return fail(error, "batch.data.value", "the value has %zu %s, and is too wide for a width of %zu%s", used,
                layouts->in_bytes ? "bytes" : "characters", width,
                value->type == BATCH_DATE ? "\nhint: Give the column a format, as in date(%Y%m%d)." : "");
}

static bool append_field(Layouts *layouts, const Column *column, size_t width, const BatchValue *value, GString *bytes,
                         GError **error)
{
    bool number = column->type == BATCH_INT || column->type == BATCH_DECIMAL || column->type == BATCH_FLOAT;
    if (number && value->type != BATCH_NULL
            ? output_number_append(&layouts->encoder, column, width, value, bytes, error)
            : append_text(layouts, column, width, value, bytes, error))
        return true;
    g_prefix_error(error, "column \"%s\": ", column->name);
    return false;
}

static inline bool write_short_text(const BatchValue *value, size_t width, char *out)
{
    size_t size = value->length;
    if (size == 0 || size > MIN(width, WINDOW_SIZE))
        return false;
    Window window = window_load(value->as.text, size);
    window_store(window, out);
    memset(out + size, ' ', SHORT_WIDTH);
    return !window_mask(window, window.first < ' ', window.second < ' '); /* signed, so not ASCII either */
}

static inline bool write_short_number(uint32_t number, unsigned scale, size_t width, char *out)
{
    uint64_t spread = digits_spread(number);
    size_t digits = width - (scale > 0), excess = SHORT_DIGITS - MIN(digits, SHORT_DIGITS);
    if (digits <= scale || (spread & ((UINT64_C(1) << 8 * excess) - 1)))
        return false;
    memset(out, '0', SHORT_WIDTH);
    digits_store(out + digits + excess - SHORT_DIGITS, spread >> 8 * excess);
    if (scale > 0) {
        out[digits - scale] = '.';
        digits_store(out + digits - scale + 1, spread >> 8 * (SHORT_DIGITS - scale));
    }
    return true;
}

static inline bool write_short_number_as_text(const BatchValue *value, size_t width, char *out)
{
    if (!is_short_int(value) && !is_short_decimal(value))
        return false;
    char *end = digits_format_short((uint32_t)value->as.integer, value->type == BATCH_INT ? 0 : value->scale, out);
    memset(end, ' ', SHORT_WIDTH);
    return end <= out + width;
}

/* Writes the values that most files consist of, as ASCII and within SHORT_ROOM. Returns false for any other. */
static inline bool write_short(const Column *column, size_t width, const BatchValue *value, char *out)
{
    if (width > SHORT_WIDTH)
        return false;
    if (value->type == BATCH_TEXT)
        return write_short_text(value, width, out);
    if (column->type == BATCH_TEXT)
        return write_short_number_as_text(value, width, out);
    if (column->type == BATCH_INT)
        return is_short_int(value) && write_short_number((uint32_t)value->as.integer, 0, width, out);
    bool plain = column->storage == STORED_PLAIN;
    return column->type == BATCH_DECIMAL && is_short_decimal(value) &&
           (plain || (column->storage == STORED_IMPLIED && value->scale == column->places)) &&
           write_short_number((uint32_t)value->as.decimal.low, plain ? value->scale : 0, width, out);
}

static bool fill_record(Layouts *layouts, GString *bytes, size_t start, GError **error)
{
    size_t size = bytes->len - start;
    if (layouts->record_length == 0 || size == layouts->record_length)
        return true;
    if (size < layouts->record_length)
        return append_spaces(layouts, layouts->record_length - size, bytes, error);
    return fail(error, "batch.data.value",
                "the record has %zu bytes, but the record-length is %zu\nhint: If the widths count bytes, set the "
                "property \"unit\" to bytes.",
                size, layouts->record_length);
}

bool fixed_append_fields(Layouts *layouts, const Layout *layout, const BatchValue *values, GString *bytes,
                         GError **error)
{
    OutputEncoder *encoder = &layouts->encoder;
    size_t start = bytes->len, unencoded = start;
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        if (write_short(column, layout->widths[i], &values[i], text_reserve(bytes, SHORT_ROOM))) {
            bytes->len += layout->widths[i];
            continue;
        }
        if (!output_encode(encoder, bytes, unencoded, error) ||
            !append_field(layouts, column, layout->widths[i], &values[i], bytes, error))
            return false;
        unencoded = bytes->len;
    }
    return output_encode(encoder, bytes, unencoded, error) && fill_record(layouts, bytes, start, error);
}

bool fixed_append_text(Layouts *layouts, const char *text, GString *bytes, GError **error)
{
    size_t start = bytes->len, width;
    return encode_text(layouts, g_string_append(bytes, text), start, &width, error) &&
           fill_record(layouts, bytes, start, error);
}
