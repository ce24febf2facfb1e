#include "worker/artifacts/file/input/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/hash.h"
#include "common/suggest.h"

/* The backlog outreaches both the sample that a format takes of a file's top, and a usual rollback. */
enum { PACKED_BLOCK = 64 * 1024, PLAIN_STEP = 128 * 1024, BACKLOG_SIZE = 2 * 1024 * 1024 };

enum { BYTES_BETWEEN_LOOKS = 16 * 1024 * 1024, MOST_NAMES_COMPARED = 10000 };

struct StoredFile {
    BatchContext *ctx;
    uint64_t since_look; /* bytes read or decompressed since it last looked for a stop */
    const char *name;
    int fd;
    uint64_t stamp, disk_size;
    Compression compression;

    /* All the rest is for compressed files. */
    Unpacker *unpacker;
    char *block;       /* read from the disk */
    BatchBytes unused; /* the rest of it */
    uint64_t disk_offset;
    char *backlog;           /* a ring of the bytes that were decompressed last */
    uint64_t unpacked, size; /* how many there have been: in this pass, and at most */
    bool checked;            /* `size` is all of them */
};

/* Device and inode are left out, since hosts that share a file may not agree on them. */
uint64_t stored_stamp_of(const struct stat *status)
{
    int64_t facts[] = {GINT64_TO_LE(status->st_size), GINT64_TO_LE(status->st_mtim.tv_sec),
                       GINT64_TO_LE(status->st_mtim.tv_nsec)};
    return hash_bytes(facts, sizeof facts);
}

/* The engine looks for a stop between items. This is for the long passes that give none, such as checking a file or
 * hashing what was consumed. Once it has failed, it always does. */
static bool heed_stop(StoredFile *file, size_t work, GError **error)
{
    file->since_look += work;
    if (file->since_look < BYTES_BETWEEN_LOOKS)
        return true;
    if (batch_stopping(file->ctx))
        return fail(error, BATCH_INTERRUPTED, "the step is stopping");
    file->since_look = 0;
    return true;
}

static bool read_disk(StoredFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    for (*got = 0; *got < size;) {
        ssize_t count = pread(file->fd, room + *got, size - *got, (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return fail_errno(error, "cannot read \"%s\"", file->name);
        *got += MAX(count, 0);
    }
    /* Checked afterwards, so that no byte of a newer version is handed on. */
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return fail_errno(error, "cannot read \"%s\"", file->name);
    return stored_stamp_of(&status) == file->stamp ||
           fail(error, "batch.io", "\"%s\" changed while it was being read\nhint: Run the job again once it is whole.",
                file->name);
}

static char *advise_on_missing(const char *name)
{
    g_autofree char *folder = g_path_get_dirname(name), *base = g_path_get_basename(name);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *each; listing && names->len < MOST_NAMES_COMPARED && (each = g_dir_read_name(listing));)
        if (!g_str_equal(each, base))
            g_ptr_array_add(names, g_utf8_make_valid(each, -1));
    g_ptr_array_add(names, NULL);
    const char *near = suggest(base, (const char *const *)names->pdata);
    if (near)
        return g_strdup_printf("\nhint: Did you mean \"%s\"?", near);
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(name)
               ? g_strdup("")
               : g_strdup_printf("\nhint: Paths start from \"%s\", where the job was launched.", here);
}

static bool fail_missing(const char *name, GError **error)
{
    g_autofree char *advice = advise_on_missing(name);
    return fail(error, "batch.io", "cannot read \"%s\": %s%s", name, g_strerror(ENOENT), advice);
}

static bool open_disk(StoredFile *file, GError **error)
{
    /* Without O_NONBLOCK, a named pipe would wait here for a writer. */
    file->fd = open(file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->fd < 0 && errno == ENOENT)
        return fail_missing(file->name, error);
    if (file->fd < 0 || fstat(file->fd, &status) < 0)
        return fail_errno(error, "cannot read \"%s\"", file->name);
    if (S_ISDIR(status.st_mode))
        return fail(error, "batch.io",
                    "cannot read \"%s\": it is a folder\nhint: To read the files in it, end the name with /*.",
                    file->name);
    if (!S_ISREG(status.st_mode))
        return fail(error, "batch.io",
                    "cannot read \"%s\": it is not a regular file\nhint: A restart must be able to read the input "
                    "again. Save it to a file first.",
                    file->name);
    file->stamp = stored_stamp_of(&status);
    file->disk_size = status.st_size;
    return true;
}

static bool find_compression(StoredFile *file, GError **error)
{
    char head[4] = {0};
    size_t size;
    if (!read_disk(file, 0, head, sizeof head, &size, error))
        return false;
    Compression named = compression_of(file->name);
    bool skippable_frame = named == COMPRESSION_ZSTD && memcmp(head + 1, "\x2a\x4d\x18", 3) == 0;
    if (memcmp(head, "\x1f\x8b\x08", 3) == 0)
        file->compression = COMPRESSION_GZIP;
    else if (memcmp(head, "\x28\xb5\x2f\xfd", 4) == 0 || skippable_frame)
        file->compression = COMPRESSION_ZSTD;
    /* It is not read as plain text, since it may be a compressed file that has lost its start, or all of itself. */
    return file->compression || !named ||
           fail(error, "batch.io",
                "cannot read \"%s\": it is %s compressed with %s, as its name says\nhint: Fetch it again; or if it is "
                "plain text, rename it.",
                file->name, size ? "damaged, or not" : "empty, and so not",
                named == COMPRESSION_GZIP ? "gzip" : "zstd");
}

StoredFile *stored_open(BatchContext *ctx, const char *name, GError **error)
{
    StoredFile *file = g_new0(StoredFile, 1);
    file->ctx = ctx;
    file->name = name;
    if (!open_disk(file, error) || !find_compression(file, error)) {
        stored_free(file);
        return NULL;
    }
    if (file->compression) {
        file->unpacker = unpacker_new(file->compression);
        file->block = g_malloc(PACKED_BLOCK);
        file->backlog = g_malloc(BACKLOG_SIZE);
    }
    return file;
}

void stored_free(StoredFile *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    unpacker_free(file->unpacker);
    g_free(file->block);
    g_free(file->backlog);
    g_free(file);
}

static void unpack_afresh(StoredFile *file)
{
    unpacker_free(file->unpacker);
    file->unpacker = unpacker_new(file->compression);
    file->disk_offset = file->unpacked = file->unused.size = 0;
}

/* Adds to the backlog, or finds the end. */
static bool unpack_more(StoredFile *file, GError **error)
{
    if (file->unused.size == 0 && file->disk_offset < file->disk_size) {
        size_t size;
        if (!read_disk(file, file->disk_offset, file->block, PACKED_BLOCK, &size, error))
            return false;
        file->unused = (BatchBytes){file->block, size};
        file->disk_offset += size;
    }
    bool starved = file->unused.size == 0;
    size_t at = file->unpacked % BACKLOG_SIZE, got;
    if (!unpacker_run(file->unpacker, &file->unused, file->backlog + at, MIN(PLAIN_STEP, BACKLOG_SIZE - at), &got,
                      error) ||
        (starved && got == 0 && !unpacker_finish(file->unpacker, error))) {
        unpack_afresh(file);
        g_prefix_error(error, "cannot read \"%s\": ", file->name);
        return false;
    }
    file->unpacked += got;
    file->size = MAX(file->size, file->unpacked);
    file->checked |= starved && got == 0;
    return heed_stop(file, got, error);
}

static bool read_unpacked(StoredFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    /* A library may use all the room that it is given as scratch. */
    if (offset + (BACKLOG_SIZE - PLAIN_STEP) < file->unpacked)
        unpack_afresh(file);
    for (*got = 0; *got < size && !(file->checked && offset >= file->size);) {
        if (offset < file->unpacked) {
            size_t at = offset % BACKLOG_SIZE, count = MIN(size - *got, BACKLOG_SIZE - at);
            count = MIN(count, file->unpacked - offset);
            memcpy(room + *got, file->backlog + at, count);
            *got += count;
            offset += count;
        } else if (!unpack_more(file, error)) {
            return false;
        }
    }
    return true;
}

bool stored_read(StoredFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    return heed_stop(file, size, error) &&
           (file->compression ? read_unpacked : read_disk)(file, offset, room, size, got, error);
}

bool stored_check(StoredFile *file, GError **error)
{
    while (file->compression && !file->checked)
        if (!unpack_more(file, error))
            return false;
    return true;
}

uint64_t stored_size(const StoredFile *file)
{
    return file->compression ? file->size : file->disk_size;
}

uint64_t stored_stamp(const StoredFile *file)
{
    return file->stamp;
}

bool stored_is_compressed(const StoredFile *file)
{
    return file->compression != COMPRESSION_NONE;
}
