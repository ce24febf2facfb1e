#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/disk.h"

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    g_autoptr(GError) error = NULL;
    return disk_make_folder(batch_property(ctx, "path"), &error) || builtin_fail(ctx, error);
}

const BatchArtifact mkdir_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "mkdirBatchlet",
    .properties = mkdir_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
