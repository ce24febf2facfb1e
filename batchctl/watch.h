/* watch.h: waits for an execution to end. */
#pragma once
#include "batchctl/invocation.h"

typedef enum {
    INTERRUPT_LEAVES,
    INTERRUPT_STOPS,   /* a second one forces the stop, and a third leaves */
    INTERRUPT_PENDING, /* the same, and the first has already come */
} InterruptRule;

/* Shows progress meanwhile, then prints the summary and sets the exit code. Rides out the coordinator's restarts. */
bool watch_execution(Invocation *invocation, uint64_t id, InterruptRule rule, GError **error);
