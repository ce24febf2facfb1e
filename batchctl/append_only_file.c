#include "batchctl/append_only_file.h"

#include <unistd.h>

#include "common/error.h"

static bool cut_trailing_zeros(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return false;
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file), kept = size;
    while (kept && bytes[kept - 1] == '\0')
        kept--;
    return kept == size || truncate(path, (off_t)kept) == 0 || fail_errno(error, "cannot mend \"%s\"", path);
}

bool append_only_file_mend(const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        /* Only these are appended to. They hold commands, each of which ends in a line break. */
        if (g_str_has_suffix(name, ".incr.aof") && !cut_trailing_zeros(path, error))
            return false;
    }
    return true;
}
