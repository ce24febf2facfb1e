#include "common/collections.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/durations.h"
#include "worker/artifacts/folder/guard.h"
#include "worker/artifacts/folder/pattern.h"
#include "worker/artifacts/folder/tree.h"

static bool remove_paths(BatchContext *ctx, const GPtrArray *paths, Removal *removal, GError **error)
{
    g_autofree char *launched = g_get_current_dir();
    FOR_EACH (const char, path, paths)
        if (!guard_check(path, launched, "remove", error) || !guard_check_links(path, error))
            return false;
    FOR_EACH (const char, path, paths)
        if (!tree_remove(ctx, path, removal, error))
            return false;
    return true;
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    Millis age = -1;
    if (!builtin_duration(ctx, "older-than", &age))
        return false;
    const char *path = batch_property(ctx, "path");
    g_autofree char *pattern = pattern_of(ctx, "path");
    Removal removal = {0};
    if (age >= 0)
        removal = (Removal){.before = MAX(g_get_real_time() - age * 1000, 1), .keeps_top = !pattern};

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!pattern)
        g_ptr_array_add(paths, guard_trim(path));
    if ((pattern && !pattern_add_matches(pattern, "remove", paths, &error)) ||
        !remove_paths(ctx, paths, &removal, &error))
        return builtin_fail(ctx, error);
    batch_log(ctx, "files removed from \"%s\": %" G_GUINT64_FORMAT, path, removal.count);
    return true;
}

const BatchArtifact remove_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "removeBatchlet",
    .properties = remove_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
