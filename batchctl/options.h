/* options.h: the one table of options, from which come their parsing, help, manual and completion. */
#pragma once
#include "batchctl/prepare.h"

/* As typed. GOption fills these in, so flags are gboolean. */
typedef struct {
    char *coordinator, *key, *state, *slots;
    gboolean json, help, version;
    Typed typed; /* without assignments, which are among the arguments */
    char *next;
    char **skip_steps, **rerun_steps;
    char *limit, *offset, *status, *older_than, *replace, *revoke;
    char *listen;
    char **hosts;
    gboolean fresh, no_wait, force, follow, no_refs, dot, markdown;
} Options;

void options_clear(Options *options);

/* Options come in sets, and a command names those that it takes. */
enum {
    TAKES_GLOBAL = 1 << 0, /* every command takes these two sets; the first can come from the environment */
    TAKES_HELP = 1 << 1,
    TAKES_PATH = 1 << 2,
    TAKES_INPUTS = 1 << 3,
    TAKES_INSTANCE = 1 << 4,
    TAKES_RESTART = 1 << 5,
    TAKES_PAGE = 1 << 6,
    TAKES_STATUS = 1 << 7,
    TAKES_FORCE = 1 << 8,
    TAKES_FOLLOW = 1 << 9,
    TAKES_NO_REFS = 1 << 10,
    TAKES_DOT = 1 << 11,
    TAKES_AGE = 1 << 12,
    TAKES_ROLE = 1 << 13,
    TAKES_LISTEN = 1 << 14,
    TAKES_ITEM_LIMIT = 1 << 15,
    TAKES_MARKDOWN = 1 << 16,
    TAKES_ALWAYS = TAKES_GLOBAL | TAKES_HELP,
};

/* Entries for the options of those sets, which fill in `options`. The array ends with a row of zeros. */
GArray *options_entries(unsigned sets, Options *options);
