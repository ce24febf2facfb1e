#include "worker/artifacts/xml/name.h"

#include <libxml/chvalid.h>
#include <string.h>

/* An empty name has this one, which no other name escapes to. */
static const char empty_name[] = "_x0000_";

/* By the rules before XML 1.0's fifth edition, which are the narrower, and which Java and expat still apply. */
static bool fits(gunichar letter, bool first)
{
    if (letter == '_' || xmlIsBaseChar(letter) || xmlIsIdeographic(letter))
        return true;
    return !first &&
           (letter == '-' || letter == '.' || xmlIsDigit(letter) || xmlIsCombining(letter) || xmlIsExtender(letter));
}

/* The size of the escape that stands there, or 0. */
static size_t read_escape(const char *at, const char *end, gunichar *letter)
{
    if (end - at < 2 || at[0] != '_' || at[1] != 'x')
        return 0;
    const char *digit = at + 2;
    for (*letter = 0; digit < end && digit < at + 8 && g_ascii_isxdigit(*digit); digit++)
        *letter = *letter * 16 + (gunichar)g_ascii_xdigit_value(*digit);
    bool whole = digit >= at + 6 && digit < end && *digit == '_' && g_unichar_validate(*letter);
    return whole ? (size_t)(digit + 1 - at) : 0;
}

void xml_name_escape(GString *out, BatchBytes name)
{
    if (name.size == 0)
        g_string_append(out, empty_name);
    for (const char *at = name.data, *end = at + name.size; at < end; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        /* An escape after it could complete what looks like the start of another. */
        bool deceives = letter == '_' && end - at >= 6 && at[1] == 'x' && g_ascii_isxdigit(at[2]);
        if (fits(letter, at == name.data) && !deceives)
            g_string_append_unichar(out, letter);
        else
            g_string_append_printf(out, "_x%04X_", letter);
    }
}

size_t xml_name_unescape(char *name, size_t size)
{
    char *out = name;
    for (const char *at = name, *end = name + size; at < end;) {
        gunichar letter;
        size_t escape = read_escape(at, end, &letter);
        if (escape == 0)
            *out++ = *at++;
        else if (letter != 0)
            out += g_unichar_to_utf8(letter, out);
        at += escape;
    }
    return (size_t)(out - name);
}

BatchBytes xml_name_local(BatchBytes name)
{
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != ':')
        start--;
    return (BatchBytes){name.data + start, name.size - start};
}

/* NUL at the end. */
static char take_letter(BatchBytes *name)
{
    while (name->size > 0) {
        char byte = *name->data++;
        name->size--;
        if (byte != '-' && byte != '_')
            return g_ascii_tolower(byte);
    }
    return '\0';
}

bool xml_name_alike(BatchBytes left, BatchBytes right)
{
    if (left.size == right.size && memcmp(left.data, right.data, left.size) == 0)
        return true;
    left = xml_name_local(left);
    right = xml_name_local(right);
    for (char letter; (letter = take_letter(&left)) == take_letter(&right);)
        if (!letter)
            return true;
    return false;
}
