/* summary.h: an execution, as the commands print it. */
#pragma once
#include "batchctl/invocation.h"

/* Each prints the execution as JSON under --json. Otherwise: */

/* its id; */
void summary_print_id(const Invocation *invocation, const ExecutionInfo *execution);

/* its status in a line; */
void summary_print_line(const Invocation *invocation, const ExecutionInfo *execution);

/* all that is known of it; */
void summary_print_whole(const Invocation *invocation, const ExecutionInfo *execution);

/* how it ended. Its error, and what to type next, go to stderr in either case. */
void summary_print_end(const Invocation *invocation, const ExecutionInfo *execution);
