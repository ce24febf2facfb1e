/* tasks.h: what an executor does for each kind of task. Each fills in the session's report, or raises. */
#pragma once
#include "worker/executor/session.h"

bool task_call(Session *session);
bool task_analyze(Session *session);
bool task_split(Session *session);
bool task_run(Session *session);
bool task_seal(Session *session);
bool task_publish(Session *session);
bool task_discard(Session *session);
bool task_try(Session *session);

/* Puts those fields of the contexts in the report. Call it while the artifacts that may hold them still live. */
bool task_report_scopes(Session *session, FieldSet which);
