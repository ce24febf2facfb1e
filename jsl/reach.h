/* reach.h: the elements that can never run. The standard allows them, but most are a forgotten `next`. */
#pragma once
#include "jsl/job.h"

/* The first element that nothing leads to, or NULL. A target that is an expression may be any of its level. */
const JslElement *jsl_first_unreached(const JslJob *job);
