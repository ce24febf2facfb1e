/* activity.h: what a command's processes are doing, as /proc tells it. */
#pragma once
#include <sys/types.h>

typedef enum {
    ACTIVITY_STARVED, /* every thread waits for a pipe or for a child, so nothing will happen without more input */
    ACTIVITY_IDLE,    /* every process waits for input, but may have timers, sockets or other threads */
    ACTIVITY_BUSY,
} Activity;

/* Of all the descendants of that process. One that may not be looked into is idle whenever it sleeps. */
Activity activity_below(pid_t pid);
