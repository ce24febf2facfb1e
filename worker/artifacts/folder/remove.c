#include <errno.h>
#include <glob.h>
#include <string.h>

#include "common/collections.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/durations.h"
#include "worker/artifacts/folder/disk.h"
#include "worker/artifacts/folder/guard.h"
#include "worker/artifacts/folder/tree.h"

#define WILDCARDS "*?["

/* The path as a glob, in which only what the job's author wrote can be a wildcard. NULL if there is none. */
static char *pattern_of(BatchContext *ctx)
{
    const BatchSpan *spans = NULL;
    size_t count = batch_property_spans(ctx, "path", &spans);
    GString *pattern = g_string_new(NULL);
    bool wild = false;
    for (const BatchSpan *span = spans; span < spans + count; span++) {
        for (const char *at = span->text.data; at < span->text.data + span->text.size; at++) {
            if (span->kind == BATCH_SPAN_LITERAL)
                wild |= strchr(WILDCARDS, *at) != NULL;
            else if (strchr(WILDCARDS "]\\", *at))
                g_string_append_c(pattern, '\\');
            g_string_append_c(pattern, *at);
        }
    }
    return g_string_free(pattern, !wild);
}

static int is_fatal(const char *path, int number)
{
    return number != ENOENT && number != ENOTDIR;
}

static bool add_matches(const char *pattern, GPtrArray *paths, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(pattern), *parent = g_canonicalize_filename(folder, NULL);
    if (!parent[strspn(parent, "/")])
        return fail(error, "batch.config", "refusing to remove \"%s\", which is a glob in the root", pattern);
    glob_t matches;
    int result = glob(pattern, 0, is_fatal, &matches);
    bool listed = result == 0 || result == GLOB_NOMATCH || fail_errno(error, "cannot list \"%s\"", pattern);
    for (size_t i = 0; result == 0 && i < matches.gl_pathc; i++) {
        g_autofree char *name = g_path_get_basename(matches.gl_pathv[i]);
        if (!g_str_equal(name, ".") && !g_str_equal(name, ".."))
            g_ptr_array_add(paths, guard_trim(matches.gl_pathv[i]));
    }
    globfree(&matches);
    return listed;
}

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
    g_autofree char *pattern = disk_has(path) ? NULL : pattern_of(ctx);
    Removal removal = {0};
    if (age >= 0)
        removal = (Removal){.before = MAX(g_get_real_time() - age * 1000, 1), .keeps_top = !pattern};

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!pattern)
        g_ptr_array_add(paths, guard_trim(path));
    if ((pattern && !add_matches(pattern, paths, &error)) || !remove_paths(ctx, paths, &removal, &error))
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
