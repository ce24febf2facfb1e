/* private_task.h: runs one task of a prepared launch in an executor of our own, with no coordinator. */
#pragma once
#include "common/message.h"

typedef struct {
    const Launch *launch;
    const char *what; /* that the task runs, for messages: "the job's validators" */
    int seconds;      /* that it may take */
    int interrupts;   /* from program_watch_signals(), or -1 */
    char *log;        /* set to what it printed, masked; the caller frees it */
} PrivateTask;

/* Adds what the launch says to `task`. NULL if the executor dies or time runs out, or with ERROR_INTERRUPTED. */
Report *private_task_run(PrivateTask *self, Task task, GError **error);
