#include "common/wildcard.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

void wildcard_append_literal(GString *pattern, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (strchr(WILDCARDS "]\\", text[i]))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, text[i]);
    }
}

/* glob() passes its callback no data. */
static _Thread_local GError *unlisted;

static int note_unlisted(const char *folder, int cause)
{
    errno = cause;
    if (!unlisted && cause != ENOENT && cause != ENOTDIR)
        fail_errno(&unlisted, "cannot list the folder \"%s\"", folder);
    return 0;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool ends_in_dots(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_equal(name, ".") || g_str_equal(name, "..");
}

bool wildcard_expand(const char *pattern, GPtrArray *paths, GError **error)
{
    glob_t matches = {0};
    if (glob(pattern, GLOB_NOSORT, note_unlisted, &matches) == GLOB_NOSPACE)
        g_error("out of memory");
    if (matches.gl_pathc)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_paths);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (!ends_in_dots(matches.gl_pathv[i]))
            g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
    if (!unlisted)
        return true;
    g_propagate_error(error, g_steal_pointer(&unlisted));
    return false;
}

bool wildcard_matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0;
}
