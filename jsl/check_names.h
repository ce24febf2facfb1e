/* check_names.h: names that are allowed in themselves, but are so near a known one that they must be slips. Each would
 * silently match nothing. */
#pragma once
#include "jsl/job.h"

void check_names(const JslJob *job, JslFaults *faults);
