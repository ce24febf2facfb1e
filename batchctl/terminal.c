#include "batchctl/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "common/json.h"
#include "common/mask.h"

#define ERASE_TO_LINE_END "\033[K"

enum { USUAL_COLUMNS = 80 };

static bool live_line_shown;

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

size_t terminal_width(const char *escaped)
{
    size_t width = 0;
    for (const char *at = escaped; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

size_t terminal_columns(FILE *stream)
{
    struct winsize window = {0};
    return ioctl(fileno(stream), TIOCGWINSZ, &window) != 0 ? SIZE_MAX : window.ws_col ? window.ws_col : USUAL_COLUMNS;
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

static void write_text(FILE *stream, Style style, const char *text)
{
    static const int codes[] = {[BOLD] = 1, [RED] = 31, [GREEN] = 32, [YELLOW] = 33};
    if (live_line_shown) {
        (void)fputs("\r" ERASE_TO_LINE_END, stderr);
        live_line_shown = false;
    }
    /* Keeps the order where both streams lead to one file. */
    if (stream == stderr)
        (void)fflush(stdout);
    g_autofree char *escaped = escape_except(text, "\n\t");
    if (style != PLAIN && takes_colour(stream))
        (void)fprintf(stream, "\033[%dm%s\033[0m", codes[style], escaped);
    else
        (void)fputs(escaped, stream);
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

void terminal_show_live(const char *text)
{
    /* A job that the shell has put in the background would draw over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    struct winsize window = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    g_autofree char *escaped = terminal_escape(text);
    /* A line that wrapped could not be erased, so there is room left for the echo of a Ctrl-C. */
    const char *end = escaped;
    for (size_t width = sizeof "^C"; *end && (width += character_width(end)) <= columns;)
        end = g_utf8_next_char(end);
    (void)fprintf(stderr, "\r%.*s" ERASE_TO_LINE_END, (int)(end - escaped), escaped);
    live_line_shown = true;
}
