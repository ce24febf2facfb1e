#include "worker/artifacts/file/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/hash.h"

void disk_close(int fd)
{
    close(fd);
}

bool disk_has(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

bool disk_has_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Each new folder is synced, or a power cut could take it away with the synced files in it. */
static bool make_folder(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode);
    }
    g_autofree char *parent = errno == ENOENT ? g_path_get_dirname(folder) : NULL;
    return parent && !g_str_equal(parent, folder) && make_folder(parent) &&
           (mkdir(folder, 0777) == 0 || (errno == EEXIST && g_file_test(folder, G_FILE_TEST_IS_DIR))) &&
           disk_sync_folder(parent);
}

bool disk_make_folder(const char *path, GError **error)
{
    return make_folder(path) || fail_errno(error, "cannot make the folder \"%s\"", path);
}

bool disk_write(int fd, const void *data, size_t size, const char *path, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, (const char *)data + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return fail_errno(error, "cannot write \"%s\"", path);
        done += (size_t)MAX(wrote, 0);
    }
    return true;
}

bool disk_sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* EINVAL: this file system has no such operation. */
    bool synced = fsync(fd) == 0 || errno == EINVAL;
    close(fd);
    return synced;
}

bool disk_rename(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    return (rename(from, to) == 0 && disk_sync_folder(folder)) ||
           fail_errno(error, "cannot move \"%s\" to \"%s\"", from, to);
}

char *disk_hidden_path(const char *folder, const char *key, const char *purpose)
{
    return g_strdup_printf("%s/.%016" G_GINT64_MODIFIER "x.%s", folder, hash_bytes(key, strlen(key)), purpose);
}
