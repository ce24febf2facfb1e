/* declarations.h: checks what an attempt says that it will read and write, before it does. */
#pragma once
#include "coordinator/execution.h"

/* Whether the worker's host may open the step's target. The first to ask for a local target settles which host. */
bool declarations_suit_host(Step *step, const Report *report, const Worker *worker);

/* Remembers them, or returns why the attempt may not begin. */
char *declarations_accept(Partition *partition, const Report *report);

/* No two running steps hold one output file. */
/* Why the step cannot take on the output files of its earlier execution just now, or NULL. */
char *declarations_object_to_resuming(const Step *step, const Step *earlier);

void declarations_hold_stored(Step *step);
void declarations_release(Step *step);
