/* zip_entries.h: the entries of a zip archive, each checked to stay within the folder that it is unpacked in. */
#pragma once
#include "worker/artifacts/folder/libarchive.h"

typedef struct {
    Archive *archive;   /* to read the entry's bytes from */
    const char *name;   /* UTF-8, relative, with no "." or ".." in it */
    const char *target; /* of a link; else NULL */
    mode_t mode;
    int64_t size; /* as the archive claims it */
    time_t changed;
} ZipEntry;

typedef bool (*ZipVisit)(const ZipEntry *entry, void *data, GError **error);

/* `encoding` is that of the names which are not UTF-8. Fails with batch.io. */
bool zip_entries_visit(const char *path, const char *encoding, ZipVisit visit, void *data, GError **error);
