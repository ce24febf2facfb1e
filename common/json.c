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
    if (byte >= 0x80) {
        g_string_append_unichar(out, 0xFFFD);
    } else if (found) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, letters[found - named]);
    } else {
        g_string_append_printf(out, "\\u%04x", byte);
    }
}

/* How many bytes the character at `at` has, or 0 if it can't stand in a JSON string as it is. */
static size_t plain_length(const char *at, size_t left)
{
    unsigned char byte = (unsigned char)*at;
    if (byte < 0x80)
        return byte >= ' ' && byte != '"' && byte != '\\';
    return g_unichar_validate(g_utf8_get_char_validated(at, (gssize)left)) ? (size_t)g_utf8_skip[byte] : 0;
}

static void append_string(GString *out, const char *text, size_t size)
{
    g_string_append_c(out, '"');
    for (size_t at = 0; at < size; at++) {
        size_t start = at, length;
        while (at < size && (length = plain_length(text + at, size - at)) > 0)
            at += length;
        g_string_append_len(out, text + start, (gssize)(at - start));
        if (at < size)
            append_escape(out, (unsigned char)text[at]);
    }
    g_string_append_c(out, '"');
}

static void append_as_string(GString *out, const BatchValue *value)
{
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
        append_string(out, value->as.text, value->length);
    } else if (value_is_container(value)) {
        g_autoptr(GString) text = g_string_new(NULL);
        value_append_text(text, value);
        append_string(out, text->str, text->len);
    } else {
        char room[SCALAR_TEXT_ROOM];
        append_string(out, room, (size_t)(scalar_format(value, room) - room));
    }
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

static void append_value(GString *out, const BatchValue *value, int depth);

static void append_container(GString *out, const BatchValue *container, int depth)
{
    const BatchValue *members = container->as.many.values;
    bool named = container->type != BATCH_LIST;
    int inner = depth == COMPACT ? COMPACT : depth + 1;
    g_string_append_c(out, named ? '{' : '[');
    for (size_t i = 0; i < container->length; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        start_line(out, inner);
        if (named) {
            BatchValue name =
                container->type == BATCH_MAP ? members[i++] : value_of_string(container->as.many.schema->names[i]);
            append_as_string(out, &name);
            g_string_append(out, depth == COMPACT ? ":" : ": ");
        }
        append_value(out, &members[i], inner);
    }
    if (container->length > 0)
        start_line(out, depth);
    g_string_append_c(out, named ? '}' : ']');
}

static void append_value(GString *out, const BatchValue *value, int depth)
{
    if (value->type == BATCH_NULL)
        g_string_append(out, "null");
    else if (value_is_container(value))
        append_container(out, value, depth);
    else if (is_literal(value))
        value_append_text(out, value);
    else
        append_as_string(out, value);
}

void json_append(GString *out, const BatchValue *value, bool indented)
{
    append_value(out, value, indented ? 0 : COMPACT);
}
