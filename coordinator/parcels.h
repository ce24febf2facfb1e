/* parcels.h: a group of commands as a few large arguments for the script that saves it. Redis 6 hangs up on a command
 * of over a million words, which the partitions of a few large steps would need. */
#pragma once
#include "coordinator/redis.h"

/* `commands` are as in store.h. Each word that is added is a list of whole commands, in MessagePack. */
void parcels_add(Words *words, const Words *commands);
