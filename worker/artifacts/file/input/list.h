/* list.h: the files that a reader's `file` names, in the order of their names' bytes. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"

typedef struct {
    const char *name;
    uint64_t stamp;  /* when it was listed */
    uint64_t weight; /* about as much work as that many bytes of plain text */
    uint64_t digest; /* of what a reader found in it; 0 until it has read it all */
} ListedFile;

/* All zeros is an empty list. */
typedef struct {
    ListedFile *files;
    size_t count;
    bool globbed; /* if not, it has at most the file that is named just so */
    Arena arena;
} FileList;

/* An existing file's name wins over a glob. A glob matches no folder, and no file that a step is staging. Fails with
 * batch.io if nothing matches and that is not allowed. The pattern is lent. */
bool file_list_expand(FileList *list, const char *pattern, bool allow_empty, GError **error);
void file_list_clear(FileList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileList, file_list_clear)

/* How many of the files come before that name. */
size_t listed_files_before(const ListedFile *files, size_t count, const char *name);

/* Whether an absolute glob matches that file, by any name, or will once the file is there. */
bool glob_covers(const char *pattern, const char *path);
