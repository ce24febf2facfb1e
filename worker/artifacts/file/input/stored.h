/* stored.h: a file's bytes at any offset, decompressed if it is gzip or zstd.
 *
 * All failures are batch.io, or BATCH_INTERRUPTED some way into a large file once the step is stopping. */
#pragma once
#include <sys/stat.h>

#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/input/unpacker.h"

typedef struct StoredFile StoredFile;

/* Stands for a file's size and time of change. */
uint64_t stored_stamp_of(const struct stat *status);

/* The name is lent. */
StoredFile *stored_open(BatchContext *ctx, const char *name, GError **error);
void stored_free(StoredFile *file);

/* Gives fewer bytes than `size` only at the end. Fails if the file has changed since it was opened. Going far back in a
 * compressed file means decompressing it again from the top. */
bool stored_read(StoredFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error);

/* Fails if a compressed file is cut or damaged anywhere. The first call decompresses all of it. */
bool stored_check(StoredFile *file, GError **error);

/* Until a compressed file is checked, this is only what has been decompressed. */
uint64_t stored_size(const StoredFile *file);

uint64_t stored_stamp(const StoredFile *file);
bool stored_is_compressed(const StoredFile *file);
