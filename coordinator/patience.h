/* patience.h: how long work waits for a worker that is fit for it. */
#pragma once
#include "coordinator/scheduler.h"

/* Gives up on work that no worker has been fit for, where it has a deadline. */
void patience_tick(Core *core);

/* If the coordinator's host could not seal after its attempt: the earliest time, by its worker's clock, at which its
 * step could give up waiting for a worker that can. Otherwise 0. */
Millis work_stands_until(const Work *work);
