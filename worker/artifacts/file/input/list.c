#include "worker/artifacts/file/input/list.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/file/input/stored.h"

#define WILDCARDS "*?["

enum { USUAL_COMPRESSION = 4, WEIGHT_OF_OPENING = 4096 };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static bool is_glob(const char *pattern)
{
    return strpbrk(pattern, WILDCARDS) && !disk_has(pattern);
}

/* An existing folder's name wins too, so that "March [final]/" needs no escapes. */
static char *escape_existing_folders(const char *pattern)
{
    g_autofree char *folder = g_strdup(pattern);
    char *slash;
    while ((slash = strrchr(folder, '/')) && (*slash = '\0', !disk_has(folder)))
        ;
    size_t literal = slash ? strlen(folder) : 0;
    GString *escaped = g_string_new(NULL);
    for (size_t i = 0; i < literal; i++)
        g_string_append_printf(escaped, strchr(WILDCARDS, pattern[i]) ? "[%c]" : "%c", pattern[i]);
    return g_string_free(g_string_append(escaped, pattern + literal), FALSE);
}

/* A folder that can't be listed may hold input, which must not go missing without a word. */
static _Thread_local GError *unlisted;

static int note_unlisted(const char *folder, int cause)
{
    errno = cause;
    return cause != ENOENT && cause != ENOTDIR && !fail_errno(&unlisted, "cannot list the folder \"%s\"", folder);
}

static bool find_matches(const char *pattern, glob_t *matches, GError **error)
{
    g_autofree char *escaped = escape_existing_folders(pattern);
    if (glob(escaped, GLOB_NOSORT | GLOB_NOESCAPE, note_unlisted, matches) == GLOB_NOSPACE)
        g_error("out of memory");
    if (!unlisted)
        return true;
    g_propagate_error(error, g_steal_pointer(&unlisted));
    return false;
}

/* As output/path.c names them. */
static bool is_staged(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return name[0] == '.' && g_regex_match_simple("\\.[0-9a-f]{16}\\.", name, G_REGEX_RAW, 0);
}

/* What is wrong with a file is said when it is opened. */
static void add_file(FileList *list, const char *name)
{
    struct stat status = {0};
    if (stat(name, &status) == 0 && list->globbed && S_ISDIR(status.st_mode))
        return;
    uint64_t weight = (uint64_t)status.st_size * (compression_of(name) ? USUAL_COMPRESSION : 1);
    list->files[list->count++] = (ListedFile){.name = arena_copy(&list->arena, name, strlen(name)),
                                              .stamp = stored_stamp_of(&status),
                                              .weight = weight + (list->globbed ? WEIGHT_OF_OPENING : 0)};
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const ListedFile *)left)->name, ((const ListedFile *)right)->name);
}

bool file_list_expand(FileList *list, const char *pattern, bool allow_empty, GError **error)
{
    file_list_clear(list);
    list->globbed = is_glob(pattern);
    g_auto(glob_t) matches = {0};
    if (list->globbed && !find_matches(pattern, &matches, error))
        return false;
    list->files = ARENA_NEW(&list->arena, ListedFile, matches.gl_pathc + 1);
    if (!list->globbed && (!allow_empty || disk_has(pattern) || errno != ENOENT))
        add_file(list, pattern);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (!is_staged(matches.gl_pathv[i]))
            add_file(list, matches.gl_pathv[i]);
    qsort(list->files, list->count, sizeof *list->files, compare_names);
    if (list->count > 0 || allow_empty)
        return true;
    return fail(error, "batch.io", "no file matches \"%s\"\nhint: %s", pattern,
                strstr(pattern, "**") ? "** is the same as *, and stands for the name of one file or folder."
                                      : "If that may be so, set the property \"allow-empty\".");
}

void file_list_clear(FileList *list)
{
    arena_clear(&list->arena);
    *list = (FileList){0};
}

size_t listed_files_before(const ListedFile *files, size_t count, const char *name)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (strcmp(files[middle].name, name) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool matches_by_another_name(const char *pattern, const char *path)
{
    struct stat wanted, found;
    g_auto(glob_t) matches = {0};
    if (stat(path, &wanted) < 0 || !find_matches(pattern, &matches, NULL))
        return false;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (stat(matches.gl_pathv[i], &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
            return true;
    return false;
}

bool glob_covers(const char *pattern, const char *path)
{
    if (!g_path_is_absolute(pattern) || !is_glob(pattern))
        return false;
    g_autofree char *escaped = escape_existing_folders(pattern);
    return fnmatch(escaped, path, FNM_PATHNAME | FNM_PERIOD | FNM_NOESCAPE) == 0 ||
           matches_by_another_name(pattern, path);
}
