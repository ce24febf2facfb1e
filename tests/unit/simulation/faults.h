/* faults.h: the storm. Each seed draws a few kinds of fault, so that no kind always hides behind the others. */
#pragma once
#include "tests/unit/simulation/attempt.h"

void faults_begin(void);

/* The executor is about to wait for its next move. */
void faults_meet(Attempt *attempt);
