/* disk.h: small acts on files and folders, with errors that name them. */
#pragma once
#include <dirent.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* A descriptor that is closed at the end of its scope, unless it is negative. */
typedef int DiskFile;
void disk_close(int fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(DiskFile, disk_close, -1)

enum { DISK_BLOCK_SIZE = 128 * 1024 };

/* Whether anything has that name, be it a link to nothing. */
bool disk_has(const char *path);

/* Whether it is a folder itself, and not a link to one. */
bool disk_has_folder(const char *path);

/* Makes the folder, and those that lead to it, unless it exists. */
bool disk_make_folder(const char *path, GError **error);

bool disk_write(int fd, const void *data, size_t size, const char *path, GError **error);

/* Makes the names in it durable. Sets errno if it fails. */
bool disk_sync_folder(const char *folder);

/* Renames, and makes that durable. */
bool disk_rename(const char *from, const char *to, GError **error);

/* The path of a hidden file in `folder`, which is the same whenever `key` and `purpose` are. */
char *disk_hidden_path(const char *folder, const char *key, const char *purpose);
