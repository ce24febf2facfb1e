/* Linked into the chaos build's worker, where these stand in front of the C library's, for SQLite too.
 * Each is a fault point, so no write, sync or rename can be forgotten. */
#include <aio.h>
#include <dlfcn.h>
#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fault_point.h"

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return FAULT_FAILS("disk.write") ? -1 : NEXT(pwrite)(fd, data, size, offset);
}

int aio_write(struct aiocb *request)
{
    return FAULT_FAILS("disk.write") ? -1 : NEXT(aio_write)(request);
}

int ftruncate(int fd, off_t length)
{
    return FAULT_FAILS("disk.truncate") ? -1 : NEXT(ftruncate)(fd, length);
}

int rename(const char *from, const char *to)
{
    return FAULT_FAILS("disk.rename") ? -1 : NEXT(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return FAULT_FAILS("disk.link") ? -1 : NEXT(link)(from, to);
}

/* For a power cut to go back to: under its inode's number, a file's length, or a folder's inodes and names. */
static void note_synced(int fd)
{
    struct stat status;
    if (!fault_point_folder() || fstat(fd, &status) != 0)
        return;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GString) note = g_string_new(NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        g_string_printf(note, "%jd", (intmax_t)status.st_size);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        struct stat entry;
        if (fstatat(fd, name, &entry, 0) == 0)
            g_string_append_printf(note, "%ju %s\n", (uintmax_t)entry.st_ino, name);
    }
    g_autofree char *file = g_strdup_printf("%s/synced/%ju", fault_point_folder(), (uintmax_t)status.st_ino);
    g_file_set_contents_full(file, note->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

int fsync(int fd)
{
    if (FAULT_FAILS("disk.sync") || NEXT(fsync)(fd) != 0)
        return -1;
    note_synced(fd);
    return 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}
