#include "worker/artifacts/folder/pattern.h"

#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/wildcard.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/guard.h"

char *pattern_of(BatchContext *ctx, const char *property)
{
    if (disk_has(batch_property(ctx, property)))
        return NULL;
    const BatchSpan *spans = NULL;
    size_t count = batch_property_spans(ctx, property, &spans);
    GString *pattern = g_string_new(NULL);
    bool wild = false;
    for (const BatchSpan *span = spans; span < spans + count; span++) {
        if (span->kind != BATCH_SPAN_LITERAL) {
            wildcard_append_literal(pattern, span->text.data, span->text.size);
            continue;
        }
        g_string_append_len(pattern, span->text.data, (gssize)span->text.size);
        wild |= strpbrk(pattern->str + pattern->len - span->text.size, WILDCARDS) != NULL;
    }
    return g_string_free(pattern, !wild);
}

bool pattern_add_matches(const char *pattern, const char *verb, GPtrArray *paths, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(pattern), *parent = g_canonicalize_filename(folder, NULL);
    if (!parent[strspn(parent, "/")])
        return fail(error, "batch.config", "refusing to %s \"%s\", which is a glob in the root", verb, pattern);
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    if (!wildcard_expand(pattern, matches, error))
        return false;
    FOR_EACH (const char, match, matches)
        g_ptr_array_add(paths, guard_trim(match));
    return true;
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
