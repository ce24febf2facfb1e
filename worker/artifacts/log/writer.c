/* logWriter: each item as a line of the job's log. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        BatchBytes text = batch_format(ctx, &items[i].value);
        batch_log(ctx, "%.*s", (int)text.size, text.data);
    }
    return true;
}

const BatchArtifact log_writer = {
    .size = sizeof(BatchArtifact),
    .name = "logWriter",
    .properties = log_writer_properties,
    .writer = &(const BatchWriter){.write = write_items},
};
