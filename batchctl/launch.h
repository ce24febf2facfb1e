/* launch.h: sends a launch. */
#pragma once
#include "batchctl/invocation.h"

/* Prepares the launch, with the invocation's options, and sends it. Prints nothing on stdout, and does not wait. */
Response *launch_send(Invocation *invocation, const Launch *source, char **assignments, GError **error);
