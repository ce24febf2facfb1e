/* posting.h: an attempt's id, deadline and permit, and the task that carries them to a worker. */
#pragma once
#include "coordinator/execution.h"

bool posting_may_permit(const Core *core, const Lane *lane, const Worker *worker);

/* Draws a new attempt, and saves it. */
void posting_make(Core *core, Work *work, const Worker *worker);
void posting_make_ahead(Core *core, const Lane *lane, const Worker *worker);

void posting_send(Core *core, Work *work);
