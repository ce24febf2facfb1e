/* lookup.h: read-only queries, behind Lua's batch.sql. */
#pragma once
#include "worker/artifacts/batchyard.h"

/* Binds `arguments` to the query's `?` placeholders, and gives a list of records in chunk memory. The executor keeps
 * one connection for each URL, and its prepared statements. */
bool sql_lookup(BatchContext *ctx, const char *url, const char *query, const BatchValue *arguments, size_t count,
                BatchValue *rows);

/* A run of look-ups in a SQLite file may share one lock. This frees it now, which else happens within milliseconds. */
void sql_lookups_let_go(void);
