/* launch.h: which instance a launch means, and whether it may run. Each function that returns false has answered. */
#pragma once
#include "coordinator/state.h"

/* Reads the job, and puts it and the instance's name in the query. */
bool launch_identify(Core *core, Query *query);

/* With the findings. */
void launch_decide(Core *core, Query *query);
void launch_deploy(Core *core, Query *query);
bool launch_may_restart(Core *core, const Query *query, uint64_t execution_id);
