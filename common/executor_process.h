/* executor_process.h: starting an executor, which is batch-worker under another argument, and laying out its files. */
#pragma once
#include <sys/types.h>

#include "common/channel.h"
#include "common/spawn.h"

#define EXECUTOR_ARGUMENT "--executor"
enum { EXECUTOR_CHANNEL_FD = 3 };

/* The executor leads a process group, writes the job's log to `output`, and ends with all its children when the
 * channel closes. The caller reaps it. Only batch-worker has an `entry` to give. */
bool executor_spawn(int output, SpawnEntry *entry, pid_t *pid, Channel *channel, GError **error);

/* The name of a packed Bundle. */
char *bundle_hash(const void *packed, size_t size);

/* The job XML of a bundle, or NULL. */
const BundleFile *bundle_job_file(const Bundle *bundle);

/* Writes the bundle's files under `folder`. */
bool bundle_extract(const Bundle *bundle, const char *folder, GError **error);

/* Removes a folder of ours with all that is in it, following no link. */
void folder_remove(const char *folder);
