/* protocol.h: items as the JSON Lines that a command reads and prints. */
#pragma once
#include "common/json.h"
#include "worker/artifacts/batchyard.h"

/* Fails with batch.data.value, and appends nothing, if JSON cannot hold the item. `error` may be NULL. */
bool protocol_append(GString *out, const BatchValue *item, GError **error);

/* Its values are in chunk memory. */
JsonParser *protocol_parser_new(BatchContext *ctx);

bool protocol_is_blank(BatchBytes line);

/* Moves the line to chunk memory, and reads it. */
bool protocol_read(JsonParser *parser, BatchContext *ctx, BatchBytes *line, BatchValue *value, GError **error);

/* If the value is {"$error": ...}, raises what it says and returns false. */
bool protocol_check(BatchContext *ctx, const BatchValue *value);
