/* uplink.h: an executor's line to its supervisor. A thread of its own listens, whatever users' code is doing. */
#pragma once
#include "common/clock.h"
#include "common/message.h"

typedef struct Uplink Uplink;

Uplink *uplink_start(int fd);

/* Waits for a message with a task. NULL once the supervisor has no more use for this executor. */
ToExecutor *uplink_next_task(Uplink *uplink);

/* Numbers the report and sends it. One that is not RUNNING ends the task. */
void uplink_send(Uplink *uplink, Report *report);

/* Sends the report, and waits until the coordinator has saved it. */
Ack *uplink_ask(Uplink *uplink, Report *report);

/* The number of the last report that is saved. */
uint64_t uplink_acknowledged(Uplink *uplink);

bool uplink_stopping(Uplink *uplink);

/* Waits for as long as no coordinator is heard. */
void uplink_wait_while_paused(Uplink *uplink);

/* Returns false early if a stop is asked for. */
bool uplink_sleep(Uplink *uplink, double seconds);

/* Until replaced by NULL, `handler` is called on the listening thread if a stop comes. False if one has come already.
 */
bool uplink_on_stop(Uplink *uplink, void (*handler)(void *data), void *data);
