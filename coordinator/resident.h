/* resident.h: the worker on the coordinator's own host that runs job-scoped artifacts. It has no slots, is started only
 * when a job needs it, and dies with the coordinator. */
#pragma once
#include <sys/types.h>

#include "common/clock.h"

typedef struct {
    const char *listen, *key_file;
    pid_t pid;
    Millis last_start;
} Resident;

void resident_ensure(Resident *resident, Millis now);
void resident_reap(Resident *resident);

/* For when another coordinator leads: it knows only this one, so nobody would ever call off its tasks. */
void resident_kill(const Resident *resident);

void resident_stop(Resident *resident);
