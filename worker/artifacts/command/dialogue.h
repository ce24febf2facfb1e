/* dialogue.h: a program that answers each line with one, and the checks that it keeps in step. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include <glib.h>

typedef struct Dialogue Dialogue;

/* From the properties `command` and `timeout`. The program starts when it is first asked. NULL after batch_fail(). */
Dialogue *dialogue_new(BatchContext *ctx);
void dialogue_free(Dialogue *dialogue);

/* Sends all the items at once, and returns how many have answers, which are in chunk memory. If that is fewer, the
 * error is that of the next item, and a program that has ended will be started anew. Once the answers have been out of
 * step, every call fails. */
size_t dialogue_ask(Dialogue *dialogue, const BatchItem *items, size_t count, BatchValue *answers, GError **error);

/* Makes sure that no answer is still to come. After the `last` items, the program must end well. */
bool dialogue_settle(Dialogue *dialogue, bool last, GError **error);
