#include "worker/artifacts/folder/scratch.h"

#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/tree.h"

char *scratch_claim(BatchContext *ctx, const char *folder)
{
    const BatchAttempt *attempt = batch_attempt(ctx);
    g_autofree char *key = g_strdup_printf("%s/%u", attempt->step_key, attempt->partition);
    g_autofree char *stem = disk_hidden_path(folder, key, "part-"), *prefix = g_path_get_basename(stem);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *leftover = g_str_has_prefix(name, prefix) ? g_build_filename(folder, name, NULL) : NULL;
        if (leftover)
            tree_remove_all(leftover, NULL);
    }
    return g_strdup_printf("%s%016" G_GINT64_MODIFIER "x", stem, attempt->id);
}
