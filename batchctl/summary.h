/* summary.h: an execution, as the commands print it. */
#pragma once
#include <stdio.h>

#include "batchctl/invocation.h"

/* "Execution 7 of payroll: STARTED for 3.1s", escaped, and styled for that stream. */
char *summary_headline(const ExecutionInfo *execution, FILE *stream);

/* Why it is queued, or one of its steps is, as an escaped sentence. NULL if nothing is. */
char *summary_wait(const ExecutionInfo *execution);

/* `step_name` may be NULL. */
void summary_print_fault(FILE *stream, const char *step_name, const Fault *fault);

/* Each prints the execution as JSON under --json. Otherwise: */

/* its id; */
void summary_print_id(const Invocation *invocation, const ExecutionInfo *execution);

/* its status in a line; */
void summary_print_line(const Invocation *invocation, const ExecutionInfo *execution);

/* all that is known of it; */
void summary_print_whole(const Invocation *invocation, const ExecutionInfo *execution);

/* how it ended. Unless it has completed, its error and what to type next go to stderr in either case. */
void summary_print_end(const Invocation *invocation, const ExecutionInfo *execution);
