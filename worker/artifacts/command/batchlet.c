/* commandBatchlet: runs a command to its end. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/child.h"

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    g_autoptr(GError) error = NULL;
    g_auto(ShellScript) script = {0};
    if (!command_load(ctx, &script))
        return false;
    g_autoptr(Child) child = child_start(ctx, &script, CHILD_ALONE, &error);
    return (child && child_finish(child, &error)) || builtin_fail(ctx, error);
}

const BatchArtifact command_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "commandBatchlet",
    .properties = command_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
};
