/* cursor.h: the moves of a place in a job's graph. Each saves the cursor, and has the walk go on from there. */
#pragma once
#include "coordinator/execution.h"

#define PHASE(name) CURSOR_RECORD__PHASE__##name
#define ENDING(name) CURSOR_RECORD__ENDING__##name

/* The job's own is that of the flow "". */
Cursor *cursor_of(const Execution *execution, const char *flow);

const JslElement *element_named(const Execution *execution, const char *id);
const JslElement *cursor_element(const Cursor *cursor);

void cursor_enter(Cursor *cursor, CursorRecord__Phase phase);
void cursor_go_to(Cursor *cursor, const JslElement *element);
void cursor_finish(Cursor *cursor, CursorRecord__Ending ending);

/* Finishes with a batch.job error at that line of the job. */
void cursor_fail(Cursor *cursor, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* An element gets a copy of job.persistent, and what it changes there is merged back. */
void cursor_lend_persistent_data(Cursor *cursor);
void cursor_take_job_scope(Cursor *cursor, const Scopes *from);
