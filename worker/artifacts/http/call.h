/* call.h: a request whose answer is kept in memory, behind Lua's batch.http. */
#pragma once
#include "worker/artifacts/batchyard.h"

/* `options` is a map with url, method, headers (a list of lines), millis (the timeout), allow (a list of statuses) and
 * perhaps body. The caller has checked their types, and that none can break a line of the request. The answer, in chunk
 * memory, is a list of the status, the headers (name, value, name, value...) and the body. */
bool http_call(BatchContext *ctx, const BatchValue *options, BatchValue *answer);
