/* backlog.h: how many bytes ZeroMQ still holds for one peer. Its own limit counts messages, and ours can be huge, so a
 * peer that is frozen or slow could take all our memory. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Backlog Backlog;

Backlog *backlog_new(void);

/* Frames that are still queued keep it alive. */
void backlog_release(Backlog *backlog);

bool backlog_is_empty(const Backlog *backlog);

/* Whether it holds as much as the largest message. What would follow should be dropped. */
bool backlog_is_full(const Backlog *backlog);

/* Never waits, and makes no copy. */
bool backlog_send(Backlog *backlog, void *socket, GBytes *frame);
