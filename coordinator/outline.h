/* outline.h: a job's graph and declared parameters, for those who may not see its files. */
#pragma once
#include "common/message.h"
#include "jsl/job.h"

/* Sets the response's outline and drawings. */
void outline_add(const JslJob *job, Response *response);
