/* raise.h: the error in flight. Within an executor, a function that returns false has raised one. */
#pragma once
#include "common/message.h"
#include "worker/artifacts/batchyard.h"

/* Both replace any error in flight on this thread, and return false. The first takes the fault. */
bool raise_fault(Fault *fault);
bool raise_error(const GError *error);

/* Never NULL, even after a plugin has failed without saying why. */
Fault *raised_take(void);

/* The same, with the place of the item that caused it. */
Fault *raised_take_at(const BatchItem *item);

void raised_forget(void);
