#include "worker/executor/fuse.h"

#include <signal.h>

void fuse_init(Fuse *fuse)
{
    fuse->end = 0;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                 &fuse->timer);
}

void fuse_set(Fuse *fuse, Millis end)
{
    if (end == fuse->end)
        return;
    fuse->end = end;
    timer_settime(fuse->timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = {end / 1000, end % 1000 * 1000000}},
                  NULL);
}
