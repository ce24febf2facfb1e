/* help.h: --help and the manual page, from the tables of commands and options. */
#pragma once
#include "batchctl/commands.h"

/* "run JOB [name=value]..." */
char *help_usage(const Command *command);

/* Neither ends with a line break. */
char *help_overview(void);
char *help_of_command(const Command *command);

/* In roff. */
char *help_manual(void);
