/* checkpoint.h: reading checkpoints back. */
#pragma once
#include "worker/executor/instance.h"

/* The packed position of that output; empty if there is no checkpoint, or the output is newer than it. */
Binary checkpoint_output(const Checkpoint *checkpoint, size_t index);

/* Raises unless this release can resume from it. NULL passes. */
bool checkpoint_check_format(const Checkpoint *checkpoint);

/* Has a transactional writer take the share's row, and gives the checkpoint that it holds, or NULL. Raises if the row
 * belongs to another plan, or is missing although chunks were committed. It waits for a target that is away if this
 * writer has reached it before, or if `was_there` says that another has. */
bool checkpoint_claim(Instance *writer, const Share *share, bool was_there, Checkpoint **stored);
