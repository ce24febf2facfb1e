#include "worker/artifacts/folder/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/error.h"
#include "worker/artifacts/file/disk.h"

bool heed_stop(BatchContext *ctx, GError **error)
{
    return !ctx || !batch_stopping(ctx) || fail(error, BATCH_INTERRUPTED, "the step is stopping");
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list_names(DIR *folder)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *found = NULL; errno = 0, (found = readdir(folder));)
        if (!g_str_equal(found->d_name, ".") && !g_str_equal(found->d_name, ".."))
            g_ptr_array_add(names, g_strdup(found->d_name));
    if (errno)
        return NULL;
    g_ptr_array_sort(names, by_name);
    return g_steal_pointer(&names);
}

static bool visit(TreeEntry *entry, const TreeWalk *walk, GError **error);

static bool visit_contents(TreeEntry *entry, const TreeWalk *walk, GError **error)
{
    int fd = openat(entry->folder, entry->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(DIR) folder = fd < 0 ? NULL : fdopendir(fd);
    g_autoptr(GPtrArray) names = folder ? list_names(folder) : NULL;
    if (!names)
        return fail_errno(error, "cannot list the folder \"%s\"", entry->path);
    entry->empty = names->len == 0;
    FOR_EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(entry->path, name, NULL);
        g_autofree char *relative = g_build_filename(entry->relative, name, NULL);
        if (!visit(&(TreeEntry){.folder = fd, .name = name, .path = path, .relative = relative}, walk, error))
            return false;
    }
    return true;
}

static bool visit(TreeEntry *entry, const TreeWalk *walk, GError **error)
{
    if (fstatat(entry->folder, entry->name, &entry->status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || fail_errno(error, "cannot look at \"%s\"", entry->path);
    return heed_stop(walk->ctx, error) && (!walk->enter || walk->enter(entry, walk->data, error)) &&
           (!S_ISDIR(entry->status.st_mode) || visit_contents(entry, walk, error)) &&
           (!walk->leave || walk->leave(entry, walk->data, error));
}

bool tree_walk(const char *path, const TreeWalk *walk, GError **error)
{
    return visit(&(TreeEntry){.folder = AT_FDCWD, .name = path, .path = path, .relative = ""}, walk, error);
}

static bool refuse_mount_point(const TreeEntry *entry, void *data, GError **error)
{
    struct statx status = {0};
    if (*entry->relative && S_ISDIR(entry->status.st_mode))
        statx(entry->folder, entry->name, AT_SYMLINK_NOFOLLOW, 0, &status);
    return !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) ||
           fail(error, "batch.io", "cannot remove \"%s\": another file system is mounted there", entry->path);
}

static bool remove_entry(const TreeEntry *entry, void *data, GError **error)
{
    Removal *removal = data;
    bool is_folder = S_ISDIR(entry->status.st_mode);
    int64_t changed = entry->status.st_mtim.tv_sec * G_USEC_PER_SEC + entry->status.st_mtim.tv_nsec / 1000;
    if ((removal->before && changed >= removal->before) || (is_folder && removal->keeps_top && !*entry->relative))
        return true;
    if (unlinkat(entry->folder, entry->name, is_folder ? AT_REMOVEDIR : 0) == 0) {
        removal->count += !is_folder;
        return true;
    }
    return errno == ENOENT || (removal->before && errno == ENOTEMPTY) ||
           fail_errno(error, "cannot remove \"%s\"", entry->path);
}

bool tree_remove(BatchContext *ctx, const char *path, Removal *removal, GError **error)
{
    return tree_walk(path, &(TreeWalk){refuse_mount_point, remove_entry, removal, ctx}, error);
}

bool tree_remove_all(const char *path, GError **error)
{
    return tree_remove(NULL, path, &(Removal){0}, error);
}
