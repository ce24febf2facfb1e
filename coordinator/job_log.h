/* job_log.h: adding to an execution's log, within its limits. */
#pragma once
#include "coordinator/execution.h"

/* Takes the batch's lines. */
void execution_take_log(Execution *execution, LogBatch *batch);

/* One line, whatever line breaks it has. */
void execution_log(Execution *execution, const Step *step, const char *format, ...) G_GNUC_PRINTF(3, 4);
