/* chunk.h: the one chunk loop. */
#pragma once
#include "worker/executor/commit.h"

/* Runs chunks from the last checkpoint until the input ends, a stop comes, or an error has no remedy. */
bool chunk_run_all(Session *session, const Cast *cast);
