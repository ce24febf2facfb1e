#include "common/json.h"

#include <math.h>
#include <string.h>

#include "common/digits.h"
#include "common/json_keys.h"
#include "common/text.h"
#include "common/value.h"
#include "common/value_text.h"
#include "common/window.h"

enum { COMPACT = -1 };

/* What a short value, its quotes and what follows may overwrite. */
enum { VALUE_ROOM = SCALAR_TEXT_ROOM + 8 };

static void append_escape(GString *out, unsigned char byte)
{
    static const char named[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = byte ? strchr(named, byte) : NULL;
    if (found) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, letters[found - named]);
    } else {
        g_string_append_printf(out, "\\u%04x", byte);
    }
}

static inline bool needs_escape(char byte)
{
    return ((unsigned char)byte < ' ') | (byte == '"') | (byte == '\\');
}

/* How many bytes need no escape. The compiler does each block with vector instructions. */
static size_t plain_size(const char *text, size_t size, bool *is_ascii)
{
    enum { BLOCK = 16 };
    unsigned char high_bits = 0;
    size_t at = 0;
    for (; size - at >= BLOCK; at += BLOCK) {
        unsigned char escapes = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            escapes |= needs_escape(text[at + i]);
            high_bits |= (unsigned char)text[at + i];
        }
        if (escapes)
            break;
    }
    for (; at < size && !needs_escape(text[at]); at++)
        high_bits |= (unsigned char)text[at];
    *is_ascii = high_bits < 0x80;
    return at;
}

static bool append_plain(GString *out, const char *text, size_t size, bool is_ascii)
{
    if (is_ascii || g_utf8_validate_len(text, size, NULL)) {
        g_string_append_len(out, text, (gssize)size);
        return true;
    }
    g_autofree char *mended = g_utf8_make_valid(text, (gssize)size);
    g_string_append(out, mended);
    return false;
}

static bool append_string(GString *out, const char *text, size_t size)
{
    bool exact = true, is_ascii;
    g_string_append_c(out, '"');
    for (size_t at = 0; at < size; at++) {
        size_t plain = plain_size(text + at, size - at, &is_ascii);
        exact &= append_plain(out, text + at, plain, is_ascii);
        at += plain;
        if (at < size)
            append_escape(out, (unsigned char)text[at]);
    }
    g_string_append_c(out, '"');
    return exact;
}

static inline char *write_short_text(const char *data, size_t size, char *out)
{
    if (size > 0) {
        Window window = window_load(data, size);
        if (window_json_escapes(window) || (window_non_ascii(window) && !window_is_common_utf8(window)))
            return NULL;
        window_store(window, out + 1);
    }
    out[0] = out[size + 1] = '"';
    return out + size + 2;
}

/* Writes the values that most files consist of, within VALUE_ROOM. Returns the end, or NULL for any other value. */
INLINE char *write_short(const BatchValue *value, char *out)
{
    if (is_short_decimal(value))
        return digits_format_short((uint32_t)value->as.decimal.low, value->scale, out);
    if (value->type == BATCH_TEXT)
        return value->length <= WINDOW_SIZE ? write_short_text(value->as.text, value->length, out) : NULL;
    if (is_short_int(value))
        return digits_format_short((uint32_t)value->as.integer, 0, out);
    if (value->type == BATCH_INT || value->type == BATCH_DECIMAL || value->type == BATCH_BOOL)
        return scalar_format(value, out);
    if (value->type != BATCH_DATE && value->type != BATCH_TIMESTAMP)
        return NULL;
    char *end = scalar_format(value, out + 1);
    *out = *end = '"';
    return end + 1;
}

static inline void end_text(GString *out, char *end)
{
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static bool append_short(GString *out, const BatchValue *value)
{
    char *end = write_short(value, text_reserve(out, VALUE_ROOM));
    if (end)
        end_text(out, end);
    return end != NULL;
}

static bool append_as_string(GString *out, const BatchValue *value)
{
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES)
        return append_string(out, value->as.text, value->length);
    if (value_is_container(value)) {
        g_autoptr(GString) text = g_string_new(NULL);
        value_append_text(text, value);
        return append_string(out, text->str, text->len);
    }
    char room[SCALAR_TEXT_ROOM];
    return append_string(out, room, (size_t)(scalar_format(value, room) - room));
}

static void start_line(GString *out, int depth)
{
    if (depth != COMPACT)
        g_string_append_printf(out, "\n%*s", 2 * depth, "");
}

static bool append_value(GString *out, const BatchValue *value, int depth);

static bool append_record(GString *out, const BatchValue *record, const JsonKey *keys)
{
    const size_t count = record->length, room = count * (WINDOW_SIZE + VALUE_ROOM + 1);
    const BatchValue *values = record->as.many.values;
    bool exact = true;
    char *at = text_reserve(out, room);
    for (size_t i = 0; i < count; i++) {
        *at++ = i ? ',' : '{';
        memcpy(at, keys[i].text, WINDOW_SIZE);
        at += keys[i].size;
        char *end = write_short(&values[i], at);
        if (G_UNLIKELY(!end)) {
            end_text(out, at);
            exact &= append_value(out, &values[i], COMPACT);
            end = text_reserve(out, room);
        }
        at = end;
    }
    *at = '}';
    end_text(out, at + 1);
    return exact;
}

static bool append_container(GString *out, const BatchValue *container, int depth)
{
    const BatchValue *members = container->as.many.values;
    bool named = container->type != BATCH_LIST, exact = true;
    int inner = depth == COMPACT ? COMPACT : depth + 1;
    g_string_append_c(out, named ? '{' : '[');
    for (size_t i = 0; i < container->length; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        start_line(out, inner);
        if (named) {
            const char *field = container->type == BATCH_RECORD ? container->as.many.schema->names[i] : NULL;
            BatchValue name = field ? batch_text(field, strlen(field)) : members[i++];
            exact &= (name.type == BATCH_TEXT && append_short(out, &name)) || append_as_string(out, &name);
            g_string_append_c(out, ':');
            if (depth != COMPACT)
                g_string_append_c(out, ' ');
        }
        exact &= append_short(out, &members[i]) || append_value(out, &members[i], inner);
    }
    if (container->length > 0)
        start_line(out, depth);
    g_string_append_c(out, named ? '}' : ']');
    return exact;
}

static bool append_value(GString *out, const BatchValue *value, int depth)
{
    const JsonKey *keys = value->type == BATCH_RECORD && depth == COMPACT ? json_keys_of(value->as.many.schema) : NULL;
    if (keys)
        return append_record(out, value, keys);
    if (value_is_container(value))
        return append_container(out, value, depth);
    if (append_short(out, value))
        return true;
    if (value->type == BATCH_NULL)
        g_string_append(out, "null");
    else if (value->type == BATCH_FLOAT && isfinite(value->as.real)) /* JSON has no NaN or infinity */
        value_append_text(out, value);
    else
        return append_as_string(out, value);
    return true;
}

bool json_append(GString *out, const BatchValue *value, bool indented)
{
    return append_value(out, value, indented ? 0 : COMPACT);
}
