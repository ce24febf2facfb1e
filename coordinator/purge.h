/* purge.h: forgetting old instances. */
#pragma once
#include "coordinator/state.h"

/* Purges what it may of the findings' page of instances, and says in their listing how far it came. */
void purge_page(Core *core, Query *query);
