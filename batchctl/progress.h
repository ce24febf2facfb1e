/* progress.h: a running execution, as lines that are drawn again and again, or as plain ones for a log. */
#pragma once
#include "batchctl/terminal.h"
#include "common/clock.h"

/* Remembers the pace of each step and partition from one call to the next. */
typedef struct Progress Progress;

Progress *progress_new(void);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* For terminal_show_live(). Where room is short, ended steps go first, then partitions, then the lesser columns. */
char *progress_frame(Progress *progress, const ExecutionInfo *execution, Millis now, TerminalSize size);

/* A line for each running step, escaped. */
char *progress_lines(Progress *progress, const ExecutionInfo *execution, Millis now);
