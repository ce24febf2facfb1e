/* store_log.h: an execution's log in Redis. */
#pragma once
#include "coordinator/store.h"

/* The member of log-blocks:ID for that record. */
GBytes *store_log_compress(const LogRecord *record);

/* Gives the listing the lines from `first` to before `end`, and the log's length. */
void store_log_list(Redis *redis, uint64_t execution_id, uint64_t first, uint64_t end, Response *listing);
