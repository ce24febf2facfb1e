#include "worker/artifacts/file/output/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/hash.h"
#include "common/path.h"
#include "worker/artifacts/file/disk.h"

#define TEMPORARY_MARK "join-"

enum {
    NAME_CHARACTERS = 40, /* of the output's name in a hidden one; at four bytes each, the rest still fits NAME_MAX */
};

/* The name's start is there for people. The hash tells outputs and steps apart. */
static char *hidden_prefix(const char *real, const char *step_key)
{
    g_autofree char *name = g_path_get_basename(real);
    g_autofree char *identity = g_strconcat(step_key, "/", name, NULL);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *start = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), NAME_CHARACTERS));
    return g_strdup_printf(".%s.%016" PRIx64 ".", start, hash_bytes(identity, strlen(identity)));
}

void output_path_init(OutputPath *path, const char *given, const char *step_key)
{
    path->given = g_strdup(given);
    path->real = path_resolve(given, NULL);
    path->folder = g_path_get_dirname(path->real);
    path->prefix = hidden_prefix(path->real, step_key);
}

void output_path_clear(OutputPath *path)
{
    g_free(path->given);
    g_free(path->real);
    g_free(path->folder);
    g_free(path->prefix);
    *path = (OutputPath){0};
}

bool output_path_fail(const OutputPath *path, GError **error)
{
    return fail_errno(error, "cannot write \"%s\"", path->given);
}

bool output_path_prepare(const OutputPath *path, GError **error)
{
    struct stat status;
    bool exists = stat(path->given, &status) == 0;
    if (!exists && errno != ENOENT)
        return output_path_fail(path, error);
    if (g_str_has_suffix(path->given, "/") || (exists && S_ISDIR(status.st_mode)))
        return fail(error, "batch.io", "cannot write \"%s\": it is a folder\nhint: Name a file in it.", path->given);
    if (exists && !S_ISREG(status.st_mode))
        return fail(error, "batch.io",
                    "cannot write \"%s\": it is a device, pipe or socket\n"
                    "hint: Name a regular file. An output is written beside its name, and renamed when it is whole.",
                    path->given);
    if (!disk_make_folder(path->folder, NULL) || access(path->folder, R_OK | W_OK | X_OK) != 0)
        return fail_errno(error, "cannot write \"%s\" in folder \"%s\"", path->given, path->folder);
    return true;
}

char *output_path_segment(const OutputPath *path, uint32_t partition, uint64_t attempt)
{
    return g_strdup_printf("%s/%s%" PRIu32 "-%016" PRIx64, path->folder, path->prefix, partition, attempt);
}

/* The end of the name of every temporary file that is meant to become this output, whichever step made it. */
static char *destination_mark(const OutputPath *path)
{
    const char *name = strrchr(path->real, '/') + 1;
    return g_strdup_printf(".to-%016" PRIx64, hash_bytes(name, strlen(name)));
}

char *output_path_temporary(const OutputPath *path, uint64_t attempt)
{
    g_autofree char *destination = destination_mark(path);
    return g_strdup_printf("%s/%s" TEMPORARY_MARK "%016" PRIx64 "%s", path->folder, path->prefix, attempt, destination);
}

GPtrArray *output_path_list(const OutputPath *path, HiddenKind kind, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = g_strconcat(path->prefix, kind == HIDDEN_TEMPORARY ? TEMPORARY_MARK : "", NULL);
    g_autofree char *destination = destination_mark(path);
    DIR *folder = opendir(path->folder);
    for (const struct dirent *entry; folder && (errno = 0, entry = readdir(folder));)
        if (kind == HIDDEN_RIVALS ? g_str_has_suffix(entry->d_name, destination)
                                  : g_str_has_prefix(entry->d_name, prefix))
            g_ptr_array_add(found, g_strconcat(path->folder, "/", entry->d_name, NULL));
    bool listed = errno == 0 || errno == ENOENT || errno == ENOTDIR ||
                  fail_errno(error, "cannot list folder \"%s\"", path->folder);
    if (folder)
        closedir(folder);
    return listed ? g_steal_pointer(&found) : NULL;
}

int output_path_create(const OutputPath *path, const char *hidden)
{
    struct stat status;
    mode_t mode = stat(path->real, &status) == 0 ? (status.st_mode & 0666) | 0600 : 0666;
    return open(hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool output_path_inherit(const OutputPath *path, int fd)
{
    struct stat status;
    if (stat(path->real, &status) != 0)
        return errno == ENOENT;
    mode_t mode = status.st_mode & 0777;
    /* What the old file's group could do must not pass to another group. */
    if (fchown(fd, status.st_uid, status.st_gid) != 0 && fchown(fd, (uid_t)-1, status.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* These two come from file systems that have no permissions. */
    return fchmod(fd, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}
