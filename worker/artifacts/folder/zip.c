#include <fcntl.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output_path.h"
#include "worker/artifacts/folder/disk.h"
#include "worker/artifacts/folder/libarchive.h"
#include "worker/artifacts/folder/tree.h"

typedef struct {
    BatchContext *ctx;
    const OutputPath *output;
    const char *temporary;
    const char *own_name; /* for `from`, if that is a file */
    Archive *archive;
    char *block;
} Packing;

static bool fail_to_write(const Packing *packing, GError **error)
{
    return libarchive_fail(packing->archive, error, "cannot write \"%s\"", packing->output->given);
}

static bool pack_bytes(const Packing *packing, const TreeEntry *entry, GError **error)
{
    g_auto(DiskFile) fd = openat(entry->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    ssize_t got = -1;
    off_t total = 0;
    for (; fd >= 0 && total <= entry->status.st_size && (got = read(fd, packing->block, DISK_BLOCK_SIZE)) > 0;
         total += got) {
        if (!heed_stop(packing->ctx, error))
            return false;
        if (libarchive.write_data(packing->archive, packing->block, (size_t)got) < 0)
            return fail_to_write(packing, error);
    }
    if (got < 0)
        return fail_errno(error, "cannot read \"%s\"", entry->path);
    return total == entry->status.st_size ||
           fail(error, "batch.io", "\"%s\" changed while it was being packed", entry->path);
}

static bool pack_entry(const TreeEntry *entry, void *data, GError **error)
{
    const Packing *packing = data;
    mode_t mode = entry->status.st_mode;
    /* A folder with anything in it is implied by those names. */
    if ((S_ISDIR(mode) && (!entry->empty || !*entry->relative)) || g_str_equal(entry->path, packing->temporary) ||
        g_str_equal(entry->path, packing->output->real))
        return true;
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        return fail(error, "batch.io", "cannot pack \"%s\": it is no file, folder or link", entry->path);
    const char *name = *entry->relative ? entry->relative : packing->own_name;
    if (!g_utf8_validate(name, -1, NULL)) {
        g_autofree char *shown = g_filename_display_name(entry->path);
        return fail(error, "batch.io", "cannot pack \"%s\": its name is not UTF-8", shown);
    }

    g_autoptr(ArchiveEntry) header = libarchive.entry_new();
    g_autofree char *target = S_ISLNK(mode) ? g_file_read_link(entry->path, NULL) : NULL;
    libarchive.entry_copy_stat(header, &entry->status);
    libarchive.entry_copy_pathname(header, name);
    if (target)
        libarchive.entry_copy_symlink(header, target);
    if (libarchive.write_header(packing->archive, header) != ARCHIVE_OK)
        return fail_to_write(packing, error);
    return !S_ISREG(mode) || pack_bytes(packing, entry, error);
}

static bool pack(Packing packing, const char *from, int fd, GError **error)
{
    g_autoptr(Archive) archive = packing.archive = libarchive.write_new();
    g_autofree char *block = packing.block = g_malloc(DISK_BLOCK_SIZE);
    if (libarchive.write_set_format_zip(archive) != ARCHIVE_OK ||
        libarchive.write_set_options(archive, "zip:hdrcharset=UTF-8") != ARCHIVE_OK ||
        libarchive.write_open_fd(archive, fd) != ARCHIVE_OK)
        return fail_to_write(&packing, error);
    return tree_walk(from, &(TreeWalk){.leave = pack_entry, .data = &packing, .ctx = packing.ctx}, error) &&
           (libarchive.write_close(archive) == ARCHIVE_OK || fail_to_write(&packing, error));
}

/* A lost attempt that wakes then finds nothing to rename. */
static bool remove_leftovers(const OutputPath *output, GError **error)
{
    g_autoptr(GPtrArray) leftovers = output_path_list(output, HIDDEN_TEMPORARY, error);
    if (!leftovers)
        return false;
    FOR_EACH (const char, leftover, leftovers)
        unlink(leftover);
    return true;
}

static bool make_archive(BatchContext *ctx, const char *given, const OutputPath *output, GError **error)
{
    g_autofree char *from = path_resolve(given, NULL), *name = g_path_get_basename(given);
    if (!disk_has(from))
        return fail_errno(error, "cannot pack \"%s\"", given);
    if (g_str_equal(from, output->real))
        return fail(error, "batch.config", "\"from\" and \"to\" are the same file, \"%s\"", from);
    if (!libarchive_load(error) || !output_path_prepare(output, error) || !remove_leftovers(output, error))
        return false;

    g_autofree char *temporary = output_path_temporary(output, batch_attempt(ctx)->id);
    g_auto(DiskFile) fd = output_path_create(output, temporary);
    if (fd < 0)
        return output_path_fail(output, error);
    Packing packing = {.ctx = ctx, .output = output, .temporary = temporary, .own_name = name};
    bool made = pack(packing, from, fd, error) &&
                ((output_path_inherit(output, fd) && fsync(fd) == 0) || output_path_fail(output, error)) &&
                disk_rename(temporary, output->real, error);
    if (!made)
        unlink(temporary);
    return made;
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    OutputPath output;
    output_path_init(&output, batch_property(ctx, "to"), batch_attempt(ctx)->step_key);
    g_autoptr(GError) error = NULL;
    bool made = make_archive(ctx, batch_property(ctx, "from"), &output, &error);
    output_path_clear(&output);
    return made || builtin_fail(ctx, error);
}

const BatchArtifact zip_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "zipBatchlet",
    .properties = zip_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
