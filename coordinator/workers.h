/* workers.h: what workers say: heartbeats, reports, log lines and requests for files. */
#pragma once
#include "coordinator/scheduler.h"

void workers_hear(Core *core, GBytes *peer, FromWorker *message);

/* Gives up on those that have been silent for a lease. */
void workers_tick(Core *core);

/* Has that worker take no more work and leave, and adds its WorkerInfo. False if there is none of that name. */
bool workers_drain(Core *core, const char *name, Response *response);

/* Whether operators count it as a worker: it has spoken, and has slots. */
bool worker_is_shown(const Worker *worker);

/* Adds a WorkerInfo for each of those, the newest first. */
void workers_list(const Core *core, Response *response);
