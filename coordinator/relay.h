/* relay.h: partitions that hand one file on, so that the join need not copy what they wrote.
 *
 * One slot runs them from the first on, each after the one before has completed. The others work back from the last. */
#pragma once
#include "coordinator/execution.h"

/* After the step's partitions are queued. */
void relay_arrange(Step *step);

void relay_hand_on(const Partition *completed);

/* Gives the task its predecessor's position, if nothing can still write to that file. */
void relay_describe(const Partition *partition, Task *task);
