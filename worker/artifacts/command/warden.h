/* warden.h: a small process between the executor and a command, which sees to it that all the command's processes end.
 *
 * A process group would not do: `timeout` and daemons leave it, and nobody would signal it when the executor is killed.
 * The warden adopts every orphan, exits only when none is left, and exits as the command did. */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Sent to the warden: the processes get SIGTERM, and those that outlast the grace get SIGKILL. */
#define WARDEN_END SIGTERM

enum { WARDEN_GRACE_SECONDS = 3 };

typedef struct {
    pid_t executor;
    bool lets_finish; /* when the executor dies, the command has the grace to use the input that it was given */
} Warden;

/* To call between fork and exec, with a Warden. It forks again, and returns only in the process that is to exec. */
void warden_begin(void *data);
