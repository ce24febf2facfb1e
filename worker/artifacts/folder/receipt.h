/* receipt.h: who moved a file to its name, and when. A source that is gone has been moved only if its target has a
 * receipt from this very work; otherwise it never came, and the target is an earlier run's. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* Before the move: writes it durably, in a hidden file beside the target. */
bool receipt_write(BatchContext *ctx, const char *from, const char *target, GError **error);

/* After the move: attaches it to the target, if that can hold one, and so has no more use for the hidden file. */
void receipt_attach(const char *target);

/* After a move that failed, and left the source where it was. */
void receipt_withdraw(const char *target);

/* Whether the target came from there, by this step of this instance, or just now by a launch with the same
 * parameters. */
bool receipt_is_valid(BatchContext *ctx, const char *from, const char *target);
