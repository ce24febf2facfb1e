/* keeper.h: the process that runs local mode's Redis, coordinator and worker.
 *
 * It is `batchctl KEEPER_ARGUMENT STATE SLOTS`, with the state's lock as descriptor 3, and with a pipe to the command
 * that started it as stderr. Before it exits it writes there why, and its exit code is 0 if a new start may help. */
#pragma once

#define KEEPER_ARGUMENT "--keep-local-mode"
#define KEEPER_SOCKET "coordinator.sock"
#define KEEPER_LOG "local.log"

int keeper_main(const char *const *argv);
