/* shell_words.h: the words of one simple command, as far as they tell how sh will treat the next. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* All zeros is the start of a command. */
typedef struct {
    bool named;         /* the command's name has passed */
    bool evaluates;     /* it is eval, or the like */
    bool after_shell;   /* a shell's name has passed, and since then only options */
    bool script_next;   /* among them was -c */
    bool argument_next; /* the last of them takes the next word */
    int open_cases;     /* within which ")" ends a pattern, and not the list */
} ShellWords;

/* Takes a whole word, as it is written. */
void shell_words_add(ShellWords *words, const char *word, size_t size);
void shell_words_end_command(ShellWords *words);

/* Whether the next word, or a here-document, would be read as shell syntax once it is expanded. */
bool shell_words_run_next(const ShellWords *words);
bool shell_words_run_input(const ShellWords *words);
