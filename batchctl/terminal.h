/* terminal.h: all that batchctl prints goes through here, so that no text can act as a control character. */
#pragma once
#include <stdio.h>

#include "common/message.h"
#include "common/value_type.h"

typedef enum { PLAIN, BOLD, RED, GREEN, YELLOW } Style;

Style status_style(Status status);

/* A copy for one line, with control characters and bytes that are not UTF-8 spelled out. NULL gives "". */
char *terminal_escape(const char *text);

/* The columns that escaped text takes. */
size_t terminal_width(const char *escaped);

/* SIZE_MAX if the stream is no terminal. */
size_t terminal_columns(FILE *stream);

/* Line breaks and tabs are kept. The style applies only on a terminal, and not under NO_COLOR. */
void terminal_print(FILE *stream, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "batchctl: ..." on stderr, with the passwords of URLs masked. */
void terminal_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* On stdout, with no line end. */
void terminal_print_json(const BatchValue *value, bool indented);

/* The whole output of a command under --json. */
void terminal_answer(BatchValue value);

/* Whether somebody is watching, so that a line can be drawn again and again. */
bool terminal_is_live(void);

/* Replaces the live line, cut to the terminal's width. Whatever is printed next removes it. */
void terminal_show_live(const char *text);
