/* unzipBatchlet. It checks the archive's directory, unpacks all into a hidden folder, and then moves that into place.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/pattern.h"
#include "worker/artifacts/folder/scratch.h"
#include "worker/artifacts/folder/tree.h"
#include "worker/artifacts/folder/zip_entries.h"

#define ALWAYS_ALLOWED_SIZE ((int64_t)1 << 30)
enum { ALLOWED_RATIO = 200, MOST_ENTRIES = 1000000 };

typedef struct {
    BatchContext *ctx;
    const char *archive; /* these three are absolute */
    const char *folder;
    const char *stage;
    char *block;
    int64_t limit, bytes, entries;
} Unpacking;

static bool count_entry(const ZipEntry *entry, void *data, GError **error)
{
    Unpacking *unpacking = data;
    if (++unpacking->entries > MOST_ENTRIES)
        return fail(error, "batch.limit", "it has more than %d entries", MOST_ENTRIES);
    if (entry->size < 0 || entry->size > unpacking->limit - unpacking->bytes)
        return fail(error, "batch.limit",
                    "it unpacks to more than %" G_GINT64_FORMAT " bytes\nhint: If that is expected, raise max-size.",
                    unpacking->limit);
    unpacking->bytes += entry->size;
    return heed_stop(unpacking->ctx, error);
}

/* Staging */

static bool fail_to_make(const ZipEntry *entry, GError **error)
{
    return errno == EEXIST ? fail(error, "batch.io", "the entry \"%s\" clashes with an earlier one", entry->name)
                           : fail_errno(error, "cannot make \"%s\"", entry->name);
}

/* Makes the folders whose names end at a slash of `path`, from `start` on. None may be a link. */
static bool make_folders(char *path, size_t start)
{
    for (char *slash = path + start; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!disk_has_folder(path) && mkdir(path, 0777) != 0)
            return false;
    }
    return true;
}

static bool stage_bytes(const Unpacking *unpacking, const ZipEntry *entry, int fd, GError **error)
{
    la_ssize_t got = 0;
    int64_t left = entry->size;
    while ((got = libarchive.read_data(entry->archive, unpacking->block, DISK_BLOCK_SIZE)) > 0 && (left -= got) >= 0)
        if (!heed_stop(unpacking->ctx, error) || !disk_write(fd, unpacking->block, (size_t)got, entry->name, error))
            return false;
    if (got < 0)
        return libarchive_fail(entry->archive, error, "the entry \"%s\" is damaged", entry->name);
    if (left)
        return fail(error, "batch.io", "the entry \"%s\" is damaged: it has not the size that it claims", entry->name);
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = entry->changed}});
    return fsync(fd) == 0 || fail_errno(error, "cannot write \"%s\"", entry->name);
}

static bool stage_entry(const ZipEntry *entry, void *data, GError **error)
{
    const Unpacking *unpacking = data;
    g_autofree char *path = g_strconcat(unpacking->stage, "/", entry->name, S_ISDIR(entry->mode) ? "/" : "", NULL);
    if (!make_folders(path, strlen(unpacking->stage)))
        return fail_to_make(entry, error);
    if (S_ISDIR(entry->mode))
        return true;
    if (entry->target)
        return symlink(entry->target, path) == 0 || fail_to_make(entry, error);
    g_auto(DiskFile) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (entry->mode & ACCESSPERMS) | S_IRUSR);
    return fd < 0 ? fail_to_make(entry, error) : stage_bytes(unpacking, entry, fd, error);
}

/* Moving into place */

static bool check_place(const TreeEntry *staged, void *data, GError **error)
{
    const Unpacking *unpacking = data;
    g_autofree char *place = g_build_filename(unpacking->folder, staged->relative, NULL);
    bool is_folder = S_ISDIR(staged->status.st_mode);
    if (g_str_equal(place, unpacking->archive))
        return fail(error, "batch.io", "the entry \"%s\" would replace the archive", staged->relative);
    if (!S_ISLNK(staged->status.st_mode) && g_file_test(place, G_FILE_TEST_IS_SYMLINK))
        return fail(error, "batch.io", "\"%s\" is a link, through which an entry could leave the folder", place);
    return !disk_has(place) || disk_has_folder(place) == is_folder ||
           fail(error, "batch.io", "\"%s\" is in the way: it is %s folder", place, is_folder ? "no" : "a");
}

static bool take_place(const TreeEntry *staged, void *data, GError **error)
{
    const Unpacking *unpacking = data;
    g_autofree char *place = g_build_filename(unpacking->folder, staged->relative, NULL);
    if (S_ISDIR(staged->status.st_mode))
        return disk_make_folder(place, error);
    return rename(staged->path, place) == 0 || fail_errno(error, "cannot make \"%s\"", place);
}

static bool sync_place(const TreeEntry *staged, void *data, GError **error)
{
    const Unpacking *unpacking = data;
    g_autofree char *place = g_build_filename(unpacking->folder, staged->relative, NULL);
    return !S_ISDIR(staged->status.st_mode) || disk_sync_folder(place) ||
           fail_errno(error, "cannot write \"%s\"", place);
}

static bool unpack(Unpacking *unpacking, GError **error)
{
    const char *encoding = batch_property(unpacking->ctx, "encoding");
    return libarchive_load(error) && zip_entries_visit(unpacking->archive, encoding, count_entry, unpacking, error) &&
           disk_make_folder(unpacking->folder, error) && disk_make_folder(unpacking->stage, error) &&
           zip_entries_visit(unpacking->archive, encoding, stage_entry, unpacking, error) &&
           tree_walk(unpacking->stage, &(TreeWalk){.enter = check_place, .data = unpacking}, error) &&
           tree_walk(unpacking->stage, &(TreeWalk){take_place, sync_place, unpacking, NULL}, error);
}

static int64_t default_limit(const char *archive)
{
    struct stat status;
    return stat(archive, &status) == 0 ? MAX(ALWAYS_ALLOWED_SIZE, ALLOWED_RATIO * status.st_size) : 0;
}

static bool unzip(BatchContext *ctx, const char *from)
{
    g_autofree char *archive = path_resolve(from, NULL), *folder = path_resolve(batch_property(ctx, "to"), NULL);
    g_autofree char *stage = scratch_claim(ctx, folder);
    g_autofree char *block = g_malloc(DISK_BLOCK_SIZE);
    Unpacking unpacking = {.ctx = ctx,
                           .archive = archive,
                           .folder = folder,
                           .stage = stage,
                           .block = block,
                           .limit = batch_property_count(ctx, "max-size", default_limit(archive))};
    g_autoptr(GError) error = NULL;
    bool unpacked = unpack(&unpacking, &error);
    tree_remove_all(stage, NULL);
    return unpacked || batch_fail(ctx, error_class(error), "cannot unpack \"%s\": %s", from, error->message);
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    g_autofree char *pattern = pattern_of(ctx, "from");
    if (!pattern)
        return unzip(ctx, batch_property(ctx, "from"));
    g_autoptr(GPtrArray) archives = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if (!pattern_require_matches(pattern, "unpack", archives, &error))
        return builtin_fail(ctx, error);
    /* One archive's file would replace another's of the same name, and nobody would know. */
    return archives->len == 1 ? unzip(ctx, archives->pdata[0])
                              : batch_fail(ctx, "batch.io", "\"%s\" matches %u archives, and may match only one",
                                           pattern, archives->len);
}

const BatchArtifact unzip_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "unzipBatchlet",
    .properties = unzip_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
