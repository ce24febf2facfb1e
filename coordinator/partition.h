/* partition.h: the attempts at a step's partitions, and what their reports change. */
#pragma once
#include "coordinator/execution.h"

/* Submits those that have not ended, or ends them if the step is not to run. */
void partitions_start(Step *step);
void partitions_stop(Step *step);

/* Packs the sum of their totals in the arena. False if it overflows. */
bool partitions_add_up(const Step *step, Arena *arena, Binary *packed);

/* Its row has been taken, and holds that checkpoint, or none. */
void partition_seal(Partition *partition, Checkpoint *stored);

/* Only what has no effect but a staged file can be done twice. */
bool partition_can_recompute(const Partition *partition);

/* Forgets all that it has done. */
void partition_reset(Partition *partition);
