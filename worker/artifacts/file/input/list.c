#include "worker/artifacts/file/input/list.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/wildcard.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/file/input/stored.h"

enum { USUAL_COMPRESSION = 4, WEIGHT_OF_OPENING = 4096 };

static bool is_glob(const char *pattern)
{
    return strpbrk(pattern, WILDCARDS) && !disk_has(pattern);
}

/* An existing folder's name wins too, so that "March [final]/" needs no escapes. A backslash is no escape here. */
static char *escape_existing_folders(const char *pattern)
{
    g_autofree char *folder = g_strdup(pattern);
    char *slash;
    while ((slash = strrchr(folder, '/')) && (*slash = '\0', !disk_has(folder)))
        ;
    size_t literal = slash ? strlen(folder) : 0;
    GString *escaped = g_string_new(NULL);
    for (size_t i = 0; pattern[i]; i++) {
        if (i < literal || pattern[i] == '\\')
            wildcard_append_literal(escaped, pattern + i, 1);
        else
            g_string_append_c(escaped, pattern[i]);
    }
    return g_string_free(escaped, FALSE);
}

static bool find_matches(const char *pattern, GPtrArray *matches, GError **error)
{
    g_autofree char *escaped = escape_existing_folders(pattern);
    return wildcard_expand(escaped, matches, error);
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

bool file_list_expand(FileList *list, const char *pattern, bool allow_empty, GError **error)
{
    file_list_clear(list);
    list->globbed = is_glob(pattern);
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    if (list->globbed && !find_matches(pattern, matches, error))
        return false;
    list->files = ARENA_NEW(&list->arena, ListedFile, matches->len + 1);
    if (!list->globbed && (!allow_empty || disk_has(pattern) || errno != ENOENT))
        add_file(list, pattern);
    FOR_EACH (const char, match, matches)
        if (!is_staged(match))
            add_file(list, match);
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
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    if (stat(path, &wanted) < 0 || !find_matches(pattern, matches, NULL))
        return false;
    FOR_EACH (const char, match, matches)
        if (stat(match, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
            return true;
    return false;
}

bool glob_covers(const char *pattern, const char *path)
{
    if (!g_path_is_absolute(pattern) || !is_glob(pattern))
        return false;
    g_autofree char *escaped = escape_existing_folders(pattern);
    return wildcard_matches(escaped, path) || matches_by_another_name(pattern, path);
}
