/* parameters.h: a launch's parameters and settings. */
#pragma once
#include "batchctl/prepare.h"

/* Reports patterns that are malformed, and defaults that their own declarations would refuse. */
void parameters_check_declarations(const JslJob *job, JslFaults *faults);

/* Lays what was typed over the launch's inputs, and holds the result against the job's declarations. Words that are no
 * assignments, and the limits, fail with batch.config; all else is a fault. */
bool parameters_prepare(Launch *launch, const Typed *typed, const JslJob *job, JslFaults *faults, GError **error);
