/* walk.h: a format at work on one file of a list after another, for reading and for splitting alike. */
#pragma once
#include "worker/artifacts/file/input/split.h"
#include "worker/artifacts/file/reader.h"
#include "worker/artifacts/file/reader/saved.h"

typedef struct {
    FileFormat format;
    const char *pattern;
    bool allow_empty;
    FileList list;
    Input input;
    Rows *rows; /* is told the fields of each file */

    const ListedFile *file; /* the open one, or NULL */
    FileTop top;
    InputPlace first; /* of its records */
} FileWalk;

/* Frees the format's `self` too. */
void walk_clear(FileWalk *walk);

/* Lists the files as they are now. */
bool walk_list(FileWalk *walk, GError **error);

/* Goes to the file's first record. What is lent from other files stays. */
bool walk_enter(FileWalk *walk, const ListedFile *file, GError **error);

/* Enters that file of the span, and goes to the position in the span's part of it, ready for the format's read. */
bool walk_resume(FileWalk *walk, const FileSpan *span, size_t index, const InputPosition *position, GError **error);

/* Readies the format to read from where the input stands. */
void walk_start(FileWalk *walk);

/* For the open file. */
InputFormat walk_divider(const FileWalk *walk);

/* For an error about the open file's text: if the cause is that it is a damaged compressed file, says that instead.
 * Always returns false. */
bool walk_blame_damage(FileWalk *walk, GError **error);
