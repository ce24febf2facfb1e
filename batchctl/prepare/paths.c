#include "batchctl/prepare/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/limits.h"

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && path[length] == '/' ? path + length + 1 : path;
}

char *path_shown(const char *path)
{
    g_autofree char *current = path_resolve(".", NULL);
    return g_strdup(path_within(path, current));
}

bool path_stays_inside(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return !g_path_is_absolute(path) && !g_strv_contains((const char *const *)parts, "..");
}

static bool read_all(int fd, size_t limit, GString *content, GError **error)
{
    char block[65536];
    for (ssize_t got = 0; (got = read(fd, block, sizeof block)) != 0;) {
        if (got < 0)
            return fail(error, "batch.config", "cannot read it: %s", g_strerror(errno));
        if (content->len + (size_t)got > limit)
            return fail(error, "batch.config", "it is larger than %zu MiB", limit / MEBIBYTE);
        g_string_append_len(content, block, got);
    }
    return true;
}

GBytes *path_read(const char *path, size_t limit, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail(error, "batch.config", "cannot read it: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) content = g_string_new(NULL);
    bool whole = read_all(fd, limit, content, error);
    close(fd);
    return whole ? g_string_free_to_bytes(g_steal_pointer(&content)) : NULL;
}
