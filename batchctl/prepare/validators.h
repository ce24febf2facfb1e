/* validators.h: runs a job's validators before it is launched. They are users' code, so an executor runs them. */
#pragma once
#include "common/message.h"

/* Fails with batch.config if one refuses, or they do not finish within MAX_VALIDATOR_SECONDS. */
bool validators_run(const Launch *launch, GError **error);
