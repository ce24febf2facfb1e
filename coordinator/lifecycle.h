/* lifecycle.h: an execution from its acceptance to its end: queueing, recovery, stopping, and those who wait for it. */
#pragma once
#include "coordinator/execution.h"

void lifecycle_init(Core *core);
void lifecycle_clear(Core *core);
void lifecycle_tick(Core *core);

/* The job of a packed Bundle. */
JslJob *job_of_bundle(Binary bundle, GError **error);

/* The dossier's executions, up to and including that one (0: all). Takes its records. */
Execution *execution_of_dossier(Core *core, Dossier *dossier, uint64_t last);

/* These take an execution with its job, inputs and records: a new one, and one that has just been abandoned. */
void lifecycle_start(Execution *execution);
void lifecycle_sweep(Execution *execution);

/* Takes up a stored execution where it was. */
void lifecycle_recover(Core *core, Dossier *dossier);

/* With an `interruption`, which it takes, the execution will end FAILED. */
void lifecycle_stop(Execution *execution, bool force, Fault *interruption);
void lifecycle_stop_all(Core *core, bool force);

/* For the walk, when nothing is left to do. */
void lifecycle_end(Execution *execution, Status status);

/* Answers a request with the execution, once it has ended or `patience` has passed. */
void lifecycle_await(Execution *execution, GBytes *peer, const Request *request, Millis patience);
