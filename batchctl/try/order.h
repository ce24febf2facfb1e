/* order.h: a job's steps, in an order in which each comes after all that can lead to it. */
#pragma once
#include "jsl/job.h"

/* Of JslElement, lent. Those that only an expression or a restart can reach come last in their flow. */
GPtrArray *steps_in_order(const JslJob *job);
