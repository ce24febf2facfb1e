/* storage.h: the repository, in memory. */
#pragma once
#include "coordinator/core.h"
#include "tests/unit/simulation/world.h"

void storage_begin(void);

/* It serves nobody while this is frozen. */
Process *storage_process(void);

/* Whether the coordinator with that token leads now. One that has just started may succeed its namesake at once. */
bool storage_bid(uint64_t token, const char *name, bool just_started);

/* Saves the records as one group and renews the lease, unless another coordinator has taken it. */
bool storage_save(uint64_t token, const GPtrArray *records);

Findings *storage_find_running(void);
Findings *storage_find(const Query *query);

/* The rest lend what is stored, for the checks. */

/* Of History, by execution id from 1. */
const GPtrArray *storage_histories(void);
const History *storage_history(uint64_t execution_id);
const StepRecord *storage_step(uint64_t execution_id, uint64_t step_execution_id);
const PartitionRecord *storage_partition(uint64_t execution_id, uint64_t step_execution_id, uint32_t partition);

/* Whether a line of the execution's log starts so. */
bool storage_has_logged(uint64_t execution_id, const char *start);
