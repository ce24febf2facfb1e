/* transition.h: where a cursor goes once its element has ended. */
#pragma once
#include "coordinator/execution.h"

/* By the element's transitions, then its `next`, and then those of the flow around it. */
void transition_leave(Cursor *cursor);

/* Ends a split, if all its flows have ended. */
void transition_join(Cursor *cursor);
