#include <fcntl.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/file/output/path.h"
#include "worker/artifacts/folder/libarchive.h"
#include "worker/artifacts/folder/pattern.h"
#include "worker/artifacts/folder/tree.h"

typedef struct {
    BatchContext *ctx;
    const OutputPath *output;
    const char *temporary;
    const char *own_name; /* of what is being walked */
    bool keeps_folder;    /* in the names of what is in it */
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
    bool implied = S_ISDIR(mode) && (!entry->empty || (!*entry->relative && !packing->keeps_folder));
    if (implied || g_str_equal(entry->path, packing->temporary) || g_str_equal(entry->path, packing->output->real))
        return true;
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        return fail(error, "batch.io", "cannot pack \"%s\": it is no file, folder or link", entry->path);
    bool named = packing->keeps_folder || !*entry->relative;
    g_autofree char *name = g_build_filename(named ? packing->own_name : "", entry->relative, NULL);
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

static bool pack_source(Packing packing, const char *pattern, const char *source, GError **error)
{
    g_autofree char *real = path_resolve(source, NULL), *name = g_path_get_basename(source);
    g_autofree char *folder = g_path_get_dirname(source), *parent = path_resolve(folder, NULL);
    g_autofree char *unfollowed = g_build_filename(parent, name, NULL);
    packing.own_name = pattern ? pattern_relative(pattern, source) : name;
    packing.keeps_folder = pattern != NULL;
    TreeWalk walk = {.leave = pack_entry, .data = &packing, .ctx = packing.ctx};
    return tree_walk(pattern ? unfollowed : real, &walk, error);
}

static bool pack(Packing packing, const char *pattern, const GPtrArray *sources, int fd, GError **error)
{
    g_autoptr(Archive) archive = packing.archive = libarchive.write_new();
    g_autofree char *block = packing.block = g_malloc(DISK_BLOCK_SIZE);
    if (libarchive.write_set_format_zip(archive) != ARCHIVE_OK ||
        libarchive.write_set_options(archive, "zip:hdrcharset=UTF-8") != ARCHIVE_OK ||
        libarchive.write_open_fd(archive, fd) != ARCHIVE_OK)
        return fail_to_write(&packing, error);
    FOR_EACH (const char, source, sources)
        if (!pack_source(packing, pattern, source, error))
            return false;
    return libarchive.write_close(archive) == ARCHIVE_OK || fail_to_write(&packing, error);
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

static bool check_name(const char *name, GError **error)
{
    return !g_regex_match_simple("\\.(tar|tgz|gz|zst|bz2|xz|7z|rar)$", name, G_REGEX_CASELESS, 0) ||
           fail(error, "batch.config",
                "\"%s\" would be a zip archive under another format's name\nhint: End the name with .zip, or run "
                "that format's program with commandBatchlet.",
                name);
}

static bool add_named_source(const char *given, const OutputPath *output, GPtrArray *sources, GError **error)
{
    g_autofree char *from = path_resolve(given, NULL);
    if (!disk_has(from))
        return fail_errno(error, "cannot pack \"%s\"", given);
    if (g_str_equal(from, output->real))
        return fail(error, "batch.config", "\"from\" and \"to\" are the same file, \"%s\"", from);
    g_ptr_array_add(sources, g_strdup(given));
    return true;
}

static bool make_archive(BatchContext *ctx, const OutputPath *output, GError **error)
{
    g_autofree char *pattern = pattern_of(ctx, "from");
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    bool found = pattern ? pattern_require_matches(pattern, "pack", sources, error)
                         : add_named_source(batch_property(ctx, "from"), output, sources, error);
    if (!found || !check_name(output->given, error) || !libarchive_load(error) || !output_path_prepare(output, error) ||
        !remove_leftovers(output, error))
        return false;

    g_autofree char *temporary = output_path_temporary(output, batch_attempt(ctx)->id);
    g_auto(DiskFile) fd = output_path_create(output, temporary);
    if (fd < 0)
        return output_path_fail(output, error);
    Packing packing = {.ctx = ctx, .output = output, .temporary = temporary};
    bool made = pack(packing, pattern, sources, fd, error) &&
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
    bool made = make_archive(ctx, &output, &error);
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
