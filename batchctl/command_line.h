/* command_line.h: from argv to a command and its options. */
#pragma once
#include "batchctl/commands.h"

/* Answers --help and --version, and exits. NULL on a mistake. */
const Command *command_line_read(char **argv, Invocation *invocation, GError **error);
