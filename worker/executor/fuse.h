/* fuse.h: has the kernel kill this process at a given time, even if it is frozen by then. */
#pragma once
#include <time.h>

#include "common/clock.h"

typedef struct {
    timer_t timer;
    Millis end;
} Fuse;

void fuse_init(Fuse *fuse);

/* By the monotonic clock. 0 puts it out. */
void fuse_set(Fuse *fuse, Millis end);
