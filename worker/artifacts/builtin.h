/* builtin.h: the built-in artifacts, and what their code shares. */
#pragma once
#include <glib.h>
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/batchyard.h"

extern const BatchArtifact command_batchlet;
extern const BatchArtifact command_processor;
extern const BatchArtifact command_reader;
extern const BatchArtifact command_writer;
extern const BatchArtifact csv_reader;
extern const BatchArtifact csv_writer;
extern const BatchArtifact download_processor;
extern const BatchArtifact fixed_reader;
extern const BatchArtifact fixed_writer;
extern const BatchArtifact json_reader;
extern const BatchArtifact json_writer;
extern const BatchArtifact line_reader;
extern const BatchArtifact line_writer;
extern const BatchArtifact list_reader;
extern const BatchArtifact log_listener;
extern const BatchArtifact log_writer;
extern const BatchArtifact mkdir_batchlet;
extern const BatchArtifact move_batchlet;
extern const BatchArtifact reject_listener;
extern const BatchArtifact remove_batchlet;
extern const BatchArtifact sql_batchlet;
extern const BatchArtifact sql_reader;
extern const BatchArtifact sql_writer;
extern const BatchArtifact unzip_batchlet;
extern const BatchArtifact xml_reader;
extern const BatchArtifact xml_writer;
extern const BatchArtifact zip_batchlet;

/* Raises the error, which stays the caller's. Always returns false. */
static inline bool builtin_fail(BatchContext *ctx, const GError *error)
{
    return batch_fail(ctx, error_class(error), "%s", error->message);
}

static inline bool builtin_in_partition(BatchContext *ctx)
{
    BatchValue partition;
    return batch_get(ctx, BATCH_STEP_PARTITION, &partition) && partition.type != BATCH_NULL;
}

/* A copy in chunk memory, with a NUL after it. */
static inline BatchValue builtin_copy_text(BatchContext *ctx, const char *text, size_t size)
{
    char *copy = memcpy(batch_alloc(ctx, size + 1), text, size);
    copy[size] = '\0';
    return batch_text(copy, size);
}
