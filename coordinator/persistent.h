/* persistent.h: job.persistent, which flows that run side by side may each change. */
#pragma once
#include "common/message.h"

/* Applies to `shared` the changes from `before` to `after`, key by key. Returns whether there were any. */
bool persistent_merge(Binary *shared, Binary before, Binary after);
