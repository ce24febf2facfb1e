/* Copy to a hidden name, put the source aside, give the copy its name, remove the source. */
#include "worker/artifacts/folder/crossing.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/hash.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/tree.h"

typedef struct {
    BatchContext *ctx;
    const char *top;
    char *block;
} Copy;

static char *beside(const char *path, const char *key, const char *purpose)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return disk_hidden_path(folder, key, purpose);
}

static bool copy_bytes(const Copy *copy, const TreeEntry *entry, const char *path, GError **error)
{
    g_auto(DiskFile) in = openat(entry->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_auto(DiskFile) out = in < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t got = -1;
    while (out >= 0 && (got = read(in, copy->block, DISK_BLOCK_SIZE)) > 0)
        if (!heed_stop(copy->ctx, error) || !disk_write(out, copy->block, (size_t)got, path, error))
            return false;
    return got == 0 || fail_errno(error, "cannot copy \"%s\" to \"%s\"", entry->path, path);
}

static bool copy_entry(const TreeEntry *entry, void *data, GError **error)
{
    const Copy *copy = data;
    g_autofree char *path = g_build_filename(copy->top, entry->relative, NULL);
    if (S_ISREG(entry->status.st_mode))
        return copy_bytes(copy, entry, path, error);
    if (S_ISDIR(entry->status.st_mode))
        return mkdir(path, 0700) == 0 || fail_errno(error, "cannot make the folder \"%s\"", path);
    if (!S_ISLNK(entry->status.st_mode))
        return fail(error, "batch.io", "cannot move \"%s\": it is no file, folder or link", entry->path);
    g_autofree char *target = g_file_read_link(entry->path, NULL);
    return (target && symlink(target, path) == 0) || fail_errno(error, "cannot copy the link \"%s\"", entry->path);
}

/* As with mv, what the other file system cannot keep of these is no reason to fail. */
static void copy_attributes(int fd, const struct stat *status)
{
    bool same_owner = fchown(fd, status->st_uid, status->st_gid) == 0;
    fchmod(fd, status->st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
    futimens(fd, (struct timespec[]){status->st_atim, status->st_mtim});
}

static bool complete_entry(const TreeEntry *entry, void *data, GError **error)
{
    const Copy *copy = data;
    if (S_ISLNK(entry->status.st_mode))
        return true;
    g_autofree char *path = g_build_filename(copy->top, entry->relative, NULL);
    g_auto(DiskFile) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        copy_attributes(fd, &entry->status);
    return (fd >= 0 && fsync(fd) == 0) || fail_errno(error, "cannot write \"%s\"", path);
}

static bool add_to_fingerprint(const TreeEntry *entry, void *data, GError **error)
{
    uint64_t *hash = data;
    const struct stat *status = &entry->status;
    uint64_t facts[] = {*hash, hash_bytes(entry->relative, strlen(entry->relative)), 0, 0, 0};
    if (!S_ISDIR(status->st_mode)) {
        facts[2] = (uint64_t)status->st_size;
        facts[3] = (uint64_t)status->st_mtim.tv_sec;
        facts[4] = (uint64_t)status->st_mtim.tv_nsec;
    }
    *hash = hash_bytes(facts, sizeof facts);
    return true;
}

static bool fingerprint(const char *path, uint64_t *hash, GError **error)
{
    return tree_walk(path, &(TreeWalk){.enter = add_to_fingerprint, .data = hash}, error);
}

static bool copy_unchanged(BatchContext *ctx, const char *from, const char *top, GError **error)
{
    g_autofree char *block = g_malloc(DISK_BLOCK_SIZE);
    Copy copy = {ctx, top, block};
    uint64_t before = 0, after = 0;
    return fingerprint(from, &before, error) &&
           tree_walk(from, &(TreeWalk){copy_entry, complete_entry, &copy, ctx}, error) &&
           fingerprint(from, &after, error) &&
           (before == after || fail(error, "batch.io", "\"%s\" changed while it was being moved", from));
}

bool crossing_move(BatchContext *ctx, const char *from, const char *to, const char *key, GError **error)
{
    g_autofree char *aside = beside(from, key, "moved"), *partial = beside(to, key, "copying");
    g_autofree char *copy = beside(to, key, "copy");
    if (tree_remove_all(partial, error) && tree_remove_all(copy, error) && copy_unchanged(ctx, from, partial, error) &&
        disk_rename(partial, copy, error) && disk_rename(from, aside, error))
        return crossing_finish(from, to, key, error);
    tree_remove_all(partial, NULL);
    if (!disk_has(aside))
        tree_remove_all(copy, NULL);
    return false;
}

bool crossing_is_pending(const char *from, const char *key)
{
    g_autofree char *aside = beside(from, key, "moved");
    return disk_has(aside);
}

bool crossing_finish(const char *from, const char *to, const char *key, GError **error)
{
    g_autofree char *aside = beside(from, key, "moved"), *copy = beside(to, key, "copy");
    if (disk_has(copy) ? disk_rename(copy, to, error)
                       : disk_has(to) || fail(error, "batch.io", "the copy of \"%s\" in \"%s\" is gone", from, to))
        return tree_remove_all(aside, error);
    if (!disk_has(from))
        disk_rename(aside, from, NULL);
    return false;
}
