/* workers.h: what workers say: heartbeats, reports, log lines and requests for files. */
#pragma once
#include "coordinator/core.h"

void workers_hear(Core *core, GBytes *peer, FromWorker *message);

/* Gives up on those that have been silent for a lease. */
void workers_tick(Core *core);

/* Has that worker take no more work and leave, and adds its WorkerInfo. False if there is none of that name. */
bool workers_drain(Core *core, const char *name, Response *response);

/* Adds a WorkerInfo for each that has slots, the newest first. */
void workers_list(const Core *core, Response *response);
