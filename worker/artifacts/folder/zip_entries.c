#include "worker/artifacts/folder/zip_entries.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "worker/artifacts/file/disk.h"

static char *decode_name(const char *raw, const char *encoding, GError **error)
{
    char *name = !raw                             ? NULL
                 : g_utf8_validate(raw, -1, NULL) ? g_strdup(raw)
                                                  : g_convert(raw, -1, "UTF-8", encoding, NULL, NULL, NULL);
    if (!name)
        fail(error, "batch.io", "an entry's name is neither UTF-8 nor %s\nhint: Set the property encoding.", encoding);
    return name;
}

/* NULL if it would leave the folder, here or on Windows. */
static char *clean_name(const char *name)
{
    g_auto(GStrv) either_way = g_strsplit_set(name, "/\\", -1), parts = g_strsplit(name, "/", -1);
    bool on_drive = g_ascii_isalpha(*name) && name[1] == ':' && (name[2] == '/' || name[2] == '\\');
    if (*name == '/' || *name == '\\' || on_drive || g_strv_contains((const char *const *)either_way, ".."))
        return NULL;
    GString *clean = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (**part && !g_str_equal(*part, "."))
            g_string_append_printf(clean, "%s%s", clean->len ? "/" : "", *part);
    return g_string_free(clean, false);
}

/* A ".." after any other part is refused, since that part may be a link too, and then the way back leads elsewhere. */
static bool link_stays_inside(const char *name, const char *target)
{
    if (!target || !*target || *target == '/')
        return false;
    int depth = 0;
    for (const char *at = name; *at; at++)
        depth += *at == '/';
    g_auto(GStrv) parts = g_strsplit(target, "/", -1);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..")) {
            if (depth-- == 0)
                return false;
        } else if (**part && !g_str_equal(*part, ".")) {
            depth = 0;
        }
    }
    return true;
}

static bool visit_header(Archive *archive, ArchiveEntry *header, const char *encoding, ZipVisit visit, void *data,
                         GError **error)
{
    g_autofree char *given = decode_name(libarchive.entry_pathname(header), encoding, error);
    if (!given)
        return false;
    g_autofree char *name = clean_name(given);
    ZipEntry entry = {archive,
                      name,
                      NULL,
                      libarchive.entry_mode(header),
                      libarchive.entry_size(header),
                      libarchive.entry_mtime(header)};
    if (!name)
        return fail(error, "batch.io", "the entry \"%s\" would leave the folder", given);
    if (!*name)
        return S_ISDIR(entry.mode) || fail(error, "batch.io", "an entry has no name");
    if (libarchive.entry_is_encrypted(header))
        return fail(error, "batch.io", "the entry \"%s\" is encrypted", name);
    if (S_ISLNK(entry.mode) && !link_stays_inside(name, entry.target = libarchive.entry_symlink(header)))
        return fail(error, "batch.io", "the entry \"%s\" is a link that would leave the folder", name);
    return visit(&entry, data, error);
}

/* The library does not know an archive that has nothing but its end. */
static bool is_empty_archive(int fd)
{
    static const char bare_end[22] = "PK\5\6";
    char start[sizeof bare_end + 1];
    return pread(fd, start, sizeof start, 0) == sizeof bare_end && memcmp(start, bare_end, sizeof bare_end) == 0;
}

bool zip_entries_visit(const char *path, const char *encoding, ZipVisit visit, void *data, GError **error)
{
    g_auto(DiskFile) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open it");
    if (is_empty_archive(fd))
        return true;
    /* Only by the directory at its end, since an archive that is read as a stream can be cut short unnoticed. */
    g_autoptr(Archive) archive = libarchive.read_new();
    libarchive.read_support_format_zip_seekable(archive);
    if (libarchive.read_open_fd(archive, fd, DISK_BLOCK_SIZE) != ARCHIVE_OK)
        return libarchive_fail(archive, error, "it is no zip archive, or is cut short");
    ArchiveEntry *header = NULL;
    int status = ARCHIVE_OK;
    while ((status = libarchive.read_next_header(archive, &header)) == ARCHIVE_OK)
        if (!visit_header(archive, header, encoding, visit, data, error))
            return false;
    return status == ARCHIVE_EOF || libarchive_fail(archive, error, "it is damaged");
}
