#include "common/json.h"

#include <math.h>
#include <string.h>

#include "common/value.h"
#include "common/value_text.h"

enum { COMPACT = -1 };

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

/* JSON has no NaN or infinity, so those become strings. */
static bool is_literal(const BatchValue *value)
{
    return value->type == BATCH_BOOL || value->type == BATCH_INT || value->type == BATCH_DECIMAL ||
           (value->type == BATCH_FLOAT && isfinite(value->as.real));
}

static void start_line(GString *out, int depth)
{
    if (depth != COMPACT)
        g_string_append_printf(out, "\n%*s", 2 * depth, "");
}

static bool append_value(GString *out, const BatchValue *value, int depth);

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
            BatchValue name =
                container->type == BATCH_MAP ? members[i++] : value_of_string(container->as.many.schema->names[i]);
            exact &= append_as_string(out, &name);
            g_string_append(out, depth == COMPACT ? ":" : ": ");
        }
        exact &= append_value(out, &members[i], inner);
    }
    if (container->length > 0)
        start_line(out, depth);
    g_string_append_c(out, named ? '}' : ']');
    return exact;
}

static bool append_value(GString *out, const BatchValue *value, int depth)
{
    if (value_is_container(value))
        return append_container(out, value, depth);
    if (value->type == BATCH_NULL)
        g_string_append(out, "null");
    else if (is_literal(value))
        value_append_text(out, value);
    else
        return append_as_string(out, value);
    return true;
}

bool json_append(GString *out, const BatchValue *value, bool indented)
{
    return append_value(out, value, indented ? 0 : COMPACT);
}
