#include "worker/artifacts/file/reader/trail.h"

#include <string.h>

#include "common/error.h"

Trail trail_new(void)
{
    return (Trail){.folded_names = g_string_new(NULL)};
}

void trail_clear(Trail *trail)
{
    g_string_free(trail->folded_names, TRUE);
}

static uint64_t hash_name(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static void fold(GString *folded, const char *bytes, size_t size)
{
    while (folded->len < size)
        g_string_append_c(folded, '\0');
    for (size_t i = 0; i < size; i++)
        folded->str[i] = (char)(folded->str[i] ^ bytes[i]);
}

static void add_file(Trail *trail, const ListedFile *file)
{
    TrailSums *sums = &trail->sums;
    sums->count++;
    sums->names += hash_name(file->name);
    sums->contents += file->digest;
    sums->weighted += file->digest * sums->count;
    fold(trail->folded_names, file->name, strlen(file->name));
}

bool trail_leave(Trail *trail, FileWalk *walk, ListedFile *file, GError **error)
{
    if (!input_pass_rest(&walk->input, error))
        return false;
    InputPosition end = input_position(&walk->input);
    /* A file with no rows may gain or lose a header. */
    uint64_t facts[] = {GUINT64_TO_LE(end.size), GUINT64_TO_LE(end.hash), end.size ? GUINT64_TO_LE(end.layout) : 0};
    file->digest = hash_bytes(facts, sizeof facts);
    if (trail->sums.count == 0)
        trail->sums.first = end;
    add_file(trail, file);
    return true;
}

bool trail_fail_added(const char *name, GError **error)
{
    return fail(error, "batch.io",
                "\"%s\" is new, and comes among files that are already done\nhint: Move it away, and give it a run of "
                "its own; " INPUT_AFRESH,
                name);
}

static bool fail_gone(const char *name, GError **error)
{
    return fail(
        error, "batch.io",
        "\"%s\" is no longer among the input files, but rows of it are already done\nhint: Put it back, " INPUT_AFRESH,
        name);
}

static bool fail_several(const FileWalk *walk, const FilePosition *position, GError **error)
{
    return fail(error, "batch.io",
                "the files that match \"%s\" and come before \"%s\" are already done, and several have been changed, "
                "renamed, added or removed\nhint: Put them back as they were, " INPUT_AFRESH,
                walk->pattern, position->name);
}

/* The names that both trails have cancel out. */
static bool explain_names(const FileWalk *walk, Trail *found, const FilePosition *position, GError **error)
{
    fold(found->folded_names, position->folded_names.data, position->folded_names.size);
    const char *odd = found->folded_names->str;
    if (found->sums.names - hash_name(odd) == position->done.names)
        return trail_fail_added(odd, error);
    if (found->sums.names + hash_name(odd) == position->done.names)
        return fail_gone(odd, error);
    return fail_several(walk, position, error);
}

bool trail_check_names(const FileWalk *walk, const FileSpan *span, const FilePosition *position, GError **error)
{
    size_t before = listed_files_before(span->files, span->count, position->name);
    bool begun = position->current.size > 0;
    if (begun && (before == span->count || !g_str_equal(span->files[before].name, position->name)))
        return fail_gone(position->name, error);
    /* If the current file is not begun, new ones may come before it. */
    g_auto(Trail) found = trail_new();
    for (size_t i = 0;; i++) {
        if (i == position->done.count && found.sums.names == position->done.names && (i == before || !begun))
            return true;
        if (i == before)
            return explain_names(walk, &found, position, error);
        add_file(&found, &span->files[i]);
    }
}

/* One changed file moves the weighted sum by its number times as much as the plain one. */
static bool explain_contents(const FileWalk *walk, const FileSpan *span, const TrailSums *found,
                             const FilePosition *position, GError **error)
{
    for (size_t i = 0; i < found->count; i++)
        if ((found->contents - position->done.contents) * (i + 1) == found->weighted - position->done.weighted)
            return fail(error, "batch.io",
                        "\"%s\" has changed, but its rows are already done\nhint: Put it back as it was, " INPUT_AFRESH,
                        span->files[i].name);
    return fail_several(walk, position, error);
}

bool trail_restore(Trail *trail, FileWalk *walk, const FileSpan *span, const FilePosition *position, GError **error)
{
    /* A rollback within a file. */
    if (trail->sums.count > 0 && memcmp(&trail->sums, &position->done, sizeof trail->sums) == 0)
        return true;
    if (!trail_check_names(walk, span, position, error))
        return false;
    trail->sums = (TrailSums){0};
    g_string_truncate(trail->folded_names, 0);
    for (size_t i = 0; i < position->done.count; i++) {
        if (span->files[i].digest)
            add_file(trail, &span->files[i]);
        else if (!walk_resume(walk, span, i, &(InputPosition){0}, error) ||
                 !trail_leave(trail, walk, &span->files[i], error))
            return false;
        input_release(&walk->input);
    }
    trail->sums.first = position->done.first;
    return (trail->sums.contents == position->done.contents && trail->sums.weighted == position->done.weighted) ||
           explain_contents(walk, span, &trail->sums, position, error);
}
