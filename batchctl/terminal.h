/* terminal.h: all that batchctl prints goes through here, so that no text can act as a control character. */
#pragma once
#include <stdio.h>

#include "common/message.h"
#include "common/value_type.h"

typedef enum { PLAIN, BOLD, RED, GREEN, YELLOW, CYAN } Style;

Style status_style(Status status);

/* A copy for one line, with control characters and bytes that are not UTF-8 spelled out. NULL gives "". */
char *terminal_escape(const char *text);

/* These three take text that is escaped, and perhaps styled. */
size_t terminal_width(const char *escaped);
char *terminal_cut(const char *escaped, size_t width); /* ends with an ellipsis if it was wider */
void terminal_put(FILE *stream, const char *escaped);

/* Appends escaped text, in that style if the stream shows styles. */
void terminal_style(GString *out, FILE *stream, Style style, const char *escaped);

typedef struct {
    size_t columns, rows;
} TerminalSize;

/* Both are SIZE_MAX if the stream is no terminal. */
TerminalSize terminal_size(FILE *stream);

/* Line breaks and tabs are kept. The style applies only on a terminal, and not under NO_COLOR. */
void terminal_print(FILE *stream, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "batchctl: ..." on stderr, with the passwords of URLs masked. */
void terminal_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* On stdout, with no line end. */
void terminal_print_json(const BatchValue *value, bool indented);

/* The whole output of a command under --json. */
void terminal_answer(BatchValue value);

/* Whether somebody is watching stderr, so that lines can be drawn there again and again. */
bool terminal_is_live(void);

/* Replaces the live lines, which are escaped and must fit the terminal. Whatever is printed next removes them. */
void terminal_show_live(const char *lines);
