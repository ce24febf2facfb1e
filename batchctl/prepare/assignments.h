/* assignments.h: names and values from the command line and from .properties files. Of two for a name, the later
 * stands. */
#pragma once
#include "jsl/faults.h"

typedef struct {
    char *name, *value;
    char *file; /* NULL unless it is from one */
    int line;
    bool carried; /* over from the execution that is restarted */
    bool secret;  /* it was there */
} Assignment;

/* Assignments by name, in order of name. */
GTree *assignments_new(void);

/* Lends the new entry. */
Assignment *assignments_set(GTree *assignments, const char *name, const char *value);

/* Takes a word such as name=value. Fails with batch.config. */
bool assignments_add_word(GTree *assignments, const char *word, GError **error);

void assignments_add_file(GTree *assignments, const char *path, JslFaults *faults);

/* `noun` is "parameter" or "setting". Fails with batch.config. */
bool assignments_check_limits(GTree *assignments, const char *noun, GError **error);
