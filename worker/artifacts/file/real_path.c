#include "worker/artifacts/file/real_path.h"

#include <glib.h>
#include <stdlib.h>

enum { MAX_LINKS = 40 };

static char *resolve(const char *path, int links_left)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_equal(folder, path))
        return g_canonicalize_filename(path, NULL);
    g_autofree char *real_folder = resolve(folder, links_left);
    g_autofree char *target = links_left > 0 ? g_file_read_link(path, NULL) : NULL;
    if (target) {
        g_autofree char *followed = g_build_filename(g_path_is_absolute(target) ? "/" : real_folder, target, NULL);
        return resolve(followed, links_left - 1);
    }
    g_autofree char *name = g_path_get_basename(path);
    return g_canonicalize_filename(name, real_folder);
}

char *real_path(const char *path)
{
    return resolve(path, MAX_LINKS);
}
