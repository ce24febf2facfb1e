#include "batchctl/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "common/json.h"
#include "common/mask.h"

#define ERASE_TO_LINE_END "\033[K"
#define ERASE_TO_SCREEN_END "\033[J"
#define END_STYLE "\033[0m"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

static bool live_lines_shown;

Style status_style(Status status)
{
    if (status == STATUS__COMPLETED)
        return GREEN;
    if (status == STATUS__FAILED)
        return RED;
    return status == STATUS__STOPPING || status == STATUS__STOPPED ? YELLOW : PLAIN;
}

/* The second and third kind reorder the text around them. */
static bool is_control(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *escape_except(const char *text, const char *kept)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        gunichar c = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        if (!is_control(c) || strchr(kept, *at))
            g_string_append_unichar(out, c);
        else if (c == '\n' || c == '\r' || c == '\t')
            g_string_append(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        else
            g_string_append_printf(out, "\\u%04x", c);
        at = g_utf8_next_char(at);
    }
    return g_string_free(out, false);
}

char *terminal_escape(const char *text)
{
    return escape_except(text ? text : "", "");
}

static size_t character_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

/* The end of as much as fits in `room`, and its width. The only escape sequences in it are our own styles. */
static const char *measure(const char *escaped, size_t room, size_t *width)
{
    const char *at = escaped;
    for (*width = 0; *at; at = g_utf8_next_char(at)) {
        if (*at == '\033')
            at = strchr(at, 'm');
        else if (*width + character_width(at) <= room)
            *width += character_width(at);
        else
            break;
    }
    return at;
}

size_t terminal_width(const char *escaped)
{
    size_t width = 0;
    measure(escaped, SIZE_MAX, &width);
    return width;
}

char *terminal_cut(const char *escaped, size_t width)
{
    size_t used = 0;
    if (!*measure(escaped, width, &used) || !width)
        return g_strdup(width ? escaped : "");
    int length = (int)(measure(escaped, width - 1, &used) - escaped);
    return g_strdup_printf("%.*s%s…", length, escaped, strchr(escaped, '\033') ? END_STYLE : "");
}

TerminalSize terminal_size(FILE *stream)
{
    struct winsize window = {0};
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) != 0)
        return (TerminalSize){SIZE_MAX, SIZE_MAX};
    return (TerminalSize){window.ws_col ? window.ws_col : USUAL_COLUMNS, window.ws_row ? window.ws_row : USUAL_ROWS};
}

static bool takes_escapes(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool takes_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return (!refusal || !*refusal) && takes_escapes(stream);
}

void terminal_style(GString *out, FILE *stream, Style style, const char *escaped)
{
    static const int codes[] = {[BOLD] = 1, [RED] = 31, [GREEN] = 32, [YELLOW] = 33, [CYAN] = 36};
    if (style != PLAIN && *escaped && takes_colour(stream))
        g_string_append_printf(out, "\033[%dm%s" END_STYLE, codes[style], escaped);
    else
        g_string_append(out, escaped);
}

void terminal_put(FILE *stream, const char *escaped)
{
    if (live_lines_shown) {
        (void)fputs("\r" ERASE_TO_SCREEN_END, stderr);
        live_lines_shown = false;
    }
    /* Keeps the order where both streams lead to one file. */
    if (stream == stderr)
        (void)fflush(stdout);
    (void)fputs(escaped, stream);
}

static void write_text(FILE *stream, Style style, const char *text)
{
    g_autofree char *escaped = escape_except(text, "\n\t");
    g_autoptr(GString) styled = g_string_new(NULL);
    terminal_style(styled, stream, style, escaped);
    terminal_put(stream, styled->str);
}

void terminal_print(FILE *stream, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_text(stream, style, text);
}

void terminal_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mask_field(&text, NULL);
    terminal_print(stderr, PLAIN, "batchctl: %s\n", text);
}

/* The control characters that JSON allows in a string are escaped too, in a spelling that JSON shares. */
void terminal_print_json(const BatchValue *value, bool indented)
{
    g_autoptr(GString) json = g_string_new(NULL);
    json_append(json, value, indented);
    write_text(stdout, PLAIN, json->str);
}

void terminal_answer(BatchValue value)
{
    terminal_print_json(&value, isatty(STDOUT_FILENO));
    write_text(stdout, PLAIN, "\n");
}

bool terminal_is_live(void)
{
    return takes_escapes(stdout) && takes_escapes(stderr);
}

void terminal_show_live(const char *lines)
{
    /* A job that the shell has put in the background would draw over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    g_autoptr(GString) frame = g_string_new(lines);
    unsigned breaks = g_string_replace(frame, "\n", ERASE_TO_LINE_END "\n", 0);
    g_string_append(g_string_prepend_c(frame, '\r'), ERASE_TO_SCREEN_END "\r");
    /* The cursor rests on the first line, where it stays even if a narrowed window wraps the others. */
    if (breaks)
        g_string_append_printf(frame, "\033[%uA", breaks);
    (void)fputs(frame->str, stderr);
    live_lines_shown = true;
}
