/* manual.h: manual pages, in roff. All text is plain, and is escaped here. */
#pragma once
#include <glib.h>

/* The hidden option that has a program print its page, without its dashes. */
#define MANUAL_OPTION "print-manual"

/* Begins this program's page with its name and synopsis. `summary` is one sentence. */
GString *manual_new(const char *summary, const char *arguments);

void manual_section(GString *page, const char *title);
void manual_subsection(GString *page, const char *title);
void manual_paragraph(GString *page, const char *text);
void manual_term(GString *page, const char *term, const char *meaning);

/* Lines that are shown as they are. */
void manual_example(GString *page, const char *lines);

/* Ends the page with the names of the other programs, and frees all but the text. */
char *manual_finish(GString *page);

/* A daemon's whole page. `options` ends with a row of zeros; the hidden ones are left out. */
char *manual_of_daemon(const char *summary, const char *example, const GOptionEntry *options);
