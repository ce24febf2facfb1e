#include "common/path.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_LINKS = 40 };

/* realpath() would not do: the file may not exist yet, and must have the same name once it does. */
static void follow(GString *resolved, const char *path, int *links_left)
{
    if (g_path_is_absolute(path))
        g_string_truncate(resolved, 0);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..")) {
            g_string_truncate(resolved, resolved->len ? (size_t)(strrchr(resolved->str, '/') - resolved->str) : 0);
        } else if (**part && !g_str_equal(*part, ".")) {
            size_t parent_length = resolved->len;
            g_string_append_printf(resolved, "/%s", *part);
            g_autofree char *target = g_file_read_link(resolved->str, NULL);
            if (target && (*links_left)-- > 0)
                follow(g_string_truncate(resolved, parent_length), target, links_left);
        }
    }
}

char *path_resolve(const char *path, const char *directory)
{
    g_autofree char *current = g_get_current_dir();
    GString *resolved = g_string_new(NULL);
    int links_left = MOST_LINKS;
    follow(resolved, directory ? directory : current, &links_left);
    follow(resolved, path, &links_left);
    return g_string_free(resolved->len ? resolved : g_string_append_c(resolved, '/'), false);
}
