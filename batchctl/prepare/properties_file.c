#include "batchctl/prepare/properties_file.h"

#include <string.h>

#include "common/text.h"

#define BLANKS " \t\f"

typedef struct {
    const char *file;
    const char *at, *end;
    int line; /* the last one taken */
    JslFaults *faults;
} Lines;

/* The next line without its leading blanks and its end. One that is not text is a fault, and comes back empty. */
static char *take_line(Lines *lines)
{
    const char *start = lines->at, *end = start;
    while (end < lines->end && *end != '\n' && *end != '\r')
        end++;
    bool crlf = lines->end - end >= 2 && end[0] == '\r' && end[1] == '\n';
    lines->at = end < lines->end ? end + 1 + crlf : end;
    lines->line++;
    g_autofree char *line = g_strndup(start, (size_t)(end - start));
    const char *text = line + strspn(line, BLANKS);
    /* Older tools write their comments in Latin-1. */
    if (*text == '#' || *text == '!' || g_utf8_validate(start, end - start, NULL))
        return g_strdup(text);
    jsl_fault_in(lines->faults, lines->file, lines->line, "this is not UTF-8 text\nhint: Save the file as UTF-8.");
    lines->at = lines->end;
    return g_strdup("");
}

static bool is_continued(const GString *line)
{
    size_t backslashes = 0;
    while (backslashes < line->len && line->str[line->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* The next line joined with those that continue it; empty for a comment. */
static char *take_entry(Lines *lines)
{
    g_autofree char *first = take_line(lines);
    GString *entry = g_string_new(*first == '#' || *first == '!' ? "" : first);
    for (bool more = is_continued(entry); more;) {
        g_string_truncate(entry, entry->len - 1);
        g_autofree char *text = take_line(lines);
        g_autoptr(GString) next = g_string_new(text);
        g_string_append(entry, text);
        more = is_continued(next);
    }
    return g_string_free(entry, false);
}

static bool take_code_unit(const char **at, gunichar2 *unit)
{
    if (!g_str_has_prefix(*at, "\\u"))
        return false;
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit((*at)[i]))
            return false;
        *unit = (gunichar2)(*unit * 16 + g_ascii_xdigit_value((*at)[i]));
    }
    *at += strlen("\\u0000");
    return *unit != 0;
}

static bool take_unicode_escape(const char **at, GString *out)
{
    gunichar2 units[3] = {0};
    if (!take_code_unit(at, &units[0]))
        return false;
    bool is_first_half = units[0] >= 0xD800 && units[0] < 0xDC00;
    if (is_first_half && !take_code_unit(at, &units[1]))
        return false;
    g_autofree char *character = g_utf16_to_utf8(units, -1, NULL, NULL, NULL);
    if (character)
        g_string_append(out, character);
    return character;
}

/* Reads up to one of `stops` that is not escaped. NULL at a bad \u. */
static char *take_unescaped(const char **at, const char *stops)
{
    static const char letters[] = "tnrf", meanings[] = "\t\n\r\f";
    g_autoptr(GString) out = g_string_new(NULL);
    while (**at && !strchr(stops, **at)) {
        if (**at != '\\') {
            g_string_append_c(out, *(*at)++);
        } else if ((*at)[1] != 'u') {
            const char *letter = strchr(letters, (*at)[1]);
            g_string_append_len(out, letter ? &meanings[letter - letters] : *at + 1, 1);
            *at += 2;
        } else if (!take_unicode_escape(at, out)) {
            return NULL;
        }
    }
    return g_string_free(g_steal_pointer(&out), false);
}

static const char *skip_separator(const char *at)
{
    at += strspn(at, BLANKS);
    at += *at == '=' || *at == ':';
    return at + strspn(at, BLANKS);
}

/* Java would make a name and a value of each of these too, and never the ones that were meant. */
static const char *find_foreign_form(const char *entry, const char *typed_value)
{
    if (g_ascii_isalpha(typed_value[0]) && g_str_has_prefix(typed_value + 1, ":\\") && typed_value[3] != '\\')
        return "the backslashes of this path would be read as escapes\nhint: Write a backslash as \\\\.";
    if (entry[0] == '[' && g_str_has_suffix(entry, "]") && !strpbrk(entry, "=:"))
        return "a property file has no sections\nhint: Remove this line.";
    if (g_str_has_prefix(entry, "export ") && typed_value == entry + strlen("export ") && strchr(typed_value, '='))
        return "a property file is not a shell script\nhint: Remove \"export\", and any quotes around the value.";
    return NULL;
}

static void parse_utf8(const char *file, const char *text, size_t size, PropertyFound found, void *context,
                       JslFaults *faults)
{
    Lines lines = {.file = file, .at = text + text_bom_size(text, size), .end = text + size, .faults = faults};
    while (lines.at < lines.end) {
        int line = lines.line + 1;
        g_autofree char *entry = take_entry(&lines);
        if (!*entry)
            continue;
        const char *at = entry;
        g_autofree char *name = take_unescaped(&at, "=:" BLANKS);
        at = skip_separator(at);
        const char *foreign = find_foreign_form(entry, at);
        g_autofree char *value = take_unescaped(&at, "");
        if (foreign)
            jsl_fault_in(faults, file, line, "%s", foreign);
        else if (!name || !value)
            jsl_fault_in(faults, file, line,
                         "\\u must be followed by the four hexadecimal digits of a character\nhint: Write a backslash "
                         "as \\\\.");
        else if (!*name)
            jsl_fault_in(faults, file, line, "this value has no name");
        else
            found(name, value, line, context);
    }
}

/* By the byte order mark, or else by the zero in an ASCII first character. NULL if it is not UTF-16. */
static const char *utf16_form_of(const char *text, size_t size)
{
    if (size < 2)
        return NULL;
    if (memcmp(text, "\xFF\xFE", 2) == 0 || (text[0] && !text[1]))
        return "UTF-16LE";
    return memcmp(text, "\xFE\xFF", 2) == 0 || (!text[0] && text[1]) ? "UTF-16BE" : NULL;
}

static int line_at_end(const char *text, size_t size)
{
    int line = 1;
    for (size_t i = 0; i < size; i++)
        line += text[i] == '\n';
    return line;
}

void properties_parse(const char *file, const char *text, size_t size, PropertyFound found, void *context,
                      JslFaults *faults)
{
    const char *form = utf16_form_of(text, size);
    if (!form) {
        parse_utf8(file, text, size, found, context, faults);
        return;
    }
    size_t sound = 0, length = 0;
    g_autofree char *decoded = g_convert(text, (gssize)size, "UTF-8", form, &sound, &length, NULL);
    if (sound < size && !decoded)
        decoded = g_convert(text, (gssize)sound, "UTF-8", form, NULL, &length, NULL);
    if (sound < size)
        jsl_fault_in(faults, file, line_at_end(decoded, length),
                     "this is not UTF-16 text, though the file begins as such\nhint: Save the file as UTF-8.");
    else
        parse_utf8(file, decoded, length, found, context, faults);
}
