/* check_flow.h: the part of check.h that is about where elements lead. */
#pragma once
#include "jsl/scope.h"

void check_flow(const JslJob *job, const JslScope *job_scope, JslFaults *faults);
