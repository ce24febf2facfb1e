#include "worker/artifacts/folder/pattern.h"

#include <errno.h>
#include <glob.h>
#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/guard.h"

#define WILDCARDS "*?["

char *pattern_of(BatchContext *ctx, const char *property)
{
    if (disk_has(batch_property(ctx, property)))
        return NULL;
    const BatchSpan *spans = NULL;
    size_t count = batch_property_spans(ctx, property, &spans);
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

bool pattern_add_matches(const char *pattern, const char *verb, GPtrArray *paths, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(pattern), *parent = g_canonicalize_filename(folder, NULL);
    if (!parent[strspn(parent, "/")])
        return fail(error, "batch.config", "refusing to %s \"%s\", which is a glob in the root", verb, pattern);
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

bool pattern_require_matches(const char *pattern, const char *verb, GPtrArray *paths, GError **error)
{
    return pattern_add_matches(pattern, verb, paths, error) &&
           (paths->len || fail(error, "batch.io", "nothing matches \"%s\"", pattern));
}

/* The names that are left, once `count` have been taken off the front. */
static const char *after_names(const char *path, size_t count)
{
    for (path += strspn(path, "/"); count; count--) {
        path += strcspn(path, "/");
        path += strspn(path, "/");
    }
    return path;
}

const char *pattern_relative(const char *pattern, const char *match)
{
    const char *wildcard = pattern;
    while (*wildcard && !strchr(WILDCARDS, *wildcard))
        wildcard += *wildcard == '\\' && wildcard[1] ? 2 : 1;
    size_t fixed = 0;
    while (*after_names(pattern, fixed + 1) && after_names(pattern, fixed + 1) <= wildcard)
        fixed++;
    return after_names(match, fixed);
}
