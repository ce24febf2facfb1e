/* libarchive.h: the library behind zip archives, loaded on first use. */
#pragma once
#include <archive.h>
#include <archive_entry.h>
#include <glib.h>
#include <stdbool.h>

// clang-format off
#define LIBARCHIVE_FUNCTIONS(X) \
    X(entry_copy_pathname) X(entry_copy_stat) X(entry_copy_symlink) X(entry_free) X(entry_is_encrypted) X(entry_mode) \
    X(entry_mtime) X(entry_new) X(entry_pathname) X(entry_size) X(entry_symlink) X(error_string) X(free) \
    X(read_data) X(read_new) X(read_next_header) X(read_open_fd) \
    X(read_support_format_zip_seekable) X(write_close) X(write_data) X(write_header) X(write_new) X(write_open_fd) \
    X(write_set_format_zip) X(write_set_options)
// clang-format on

/* archive_example() is libarchive.example(). */
typedef struct {
#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
} Libarchive;

extern Libarchive libarchive;

bool libarchive_load(GError **error);

typedef struct archive Archive;
typedef struct archive_entry ArchiveEntry;

/* Fails with batch.io: `what`, then the library's words. */
bool libarchive_fail(Archive *archive, GError **error, const char *what, ...) G_GNUC_PRINTF(3, 4);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, libarchive.free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveEntry, libarchive.entry_free)
