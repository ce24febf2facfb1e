/* builtin.h: the built-in artifacts, and what joins their GErrors to the plugin interface. */
#pragma once
#include <glib.h>

#include "common/error.h"
#include "worker/artifacts/batchyard.h"

extern const BatchArtifact csv_reader;
extern const BatchArtifact csv_writer;
extern const BatchArtifact reject_listener;
extern const BatchArtifact sql_reader;
extern const BatchArtifact sql_writer;

/* Raises the error, which stays the caller's. Always returns false. */
static inline bool builtin_fail(BatchContext *ctx, const GError *error)
{
    return batch_fail(ctx, error_class(error), "%s", error->message);
}
