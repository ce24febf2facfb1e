#include "batchctl/append_only_file.h"

#include <string.h>
#include <unistd.h>

#include "common/error.h"

#define FOLDER_SINCE_REDIS_7 "appendonlydir"
#define FILE_OF_REDIS_6 "appendonly.aof"

enum { SNAPSHOT_END = 0xFF, SNAPSHOT_CHECKSUM_SIZE = 8 };

/* A command ends in a line break. But Redis 6 begins the file with a snapshot, whose checksum may end in zeros. */
static size_t size_less_zeros(const char *bytes, size_t size)
{
    size_t kept = size;
    while (kept && bytes[kept - 1] == '\0')
        kept--;
    if (kept <= SNAPSHOT_CHECKSUM_SIZE || memcmp(bytes, "REDIS", strlen("REDIS")) != 0)
        return kept;
    const char *end = memchr(bytes + kept - SNAPSHOT_CHECKSUM_SIZE, SNAPSHOT_END, SNAPSHOT_CHECKSUM_SIZE);
    return end ? MIN(size, (size_t)(end + 1 - bytes) + SNAPSHOT_CHECKSUM_SIZE) : kept;
}

static bool cut_trailing_zeros(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return false;
    size_t size = g_mapped_file_get_length(file), kept = size_less_zeros(g_mapped_file_get_contents(file), size);
    return kept == size || truncate(path, (off_t)kept) == 0 || fail_errno(error, "cannot mend \"%s\"", path);
}

bool append_only_file_mend(GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(FOLDER_SINCE_REDIS_7, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(FOLDER_SINCE_REDIS_7, name, NULL);
        /* Only these are appended to. */
        if (g_str_has_suffix(name, ".incr.aof") && !cut_trailing_zeros(path, error))
            return false;
    }
    return !g_file_test(FILE_OF_REDIS_6, G_FILE_TEST_EXISTS) || cut_trailing_zeros(FILE_OF_REDIS_6, error);
}
