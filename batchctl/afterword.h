/* afterword.h: what a user would otherwise miss about a run that seems to have gone well, or to be done already. */
#pragma once
#include "batchctl/invocation.h"

/* Repeats on stderr the warnings near the start of an ended execution's log, and tells of a step that filtered all. */
void afterword_print_warnings(Invocation *invocation, const ExecutionInfo *execution);

/* Adds to the refusal of a completed instance that a file which a parameter names has been replaced since. */
void afterword_explain_refusal(Invocation *invocation, const Launch *launch, GError *refusal);
