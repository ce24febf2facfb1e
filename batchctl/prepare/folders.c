#include "batchctl/prepare/folders.h"

#include <fts.h>
#include <string.h>

#include "batchctl/prepare/paths.h"
#include "common/collections.h"
#include "common/limits.h"
#include "common/wildcard.h"

GPtrArray *folders_of_job(const char *job_file, char *const *search_path, size_t count)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    char *own = g_path_get_dirname(job_file);
    g_ptr_array_add(folders, own);
    if (g_str_has_suffix(own, "/" JOBS_FOLDER))
        g_ptr_array_add(folders, g_canonicalize_filename("../..", own));
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(folders, g_strdup(search_path[i]));
    return folders;
}

char *folders_find(const GPtrArray *folders, const char *name)
{
    if (!path_stays_inside(name))
        return NULL;
    FOR_EACH (char, folder, folders) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* fts follows links here, and passes over a folder that contains itself. */
static void add_files(GPtrArray *names, char *const *paths, size_t folder_length, bool descend)
{
    FTS *walk = fts_open(paths, FTS_LOGICAL, by_name);
    if (!walk)
        return;
    for (FTSENT *entry = NULL; names->len <= MAX_BUNDLE_FILES && (entry = fts_read(walk));) {
        bool hidden = entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.';
        if (entry->fts_info == FTS_D && (hidden || !descend))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && !hidden)
            g_ptr_array_add(names, g_strdup(entry->fts_path + folder_length + 1));
    }
    fts_close(walk);
}

/* The name of an existing file is not a glob, whatever it holds. */
static GPtrArray *paths_in(const char *folder, const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *literal = g_strconcat(folder, "/", pattern, NULL);
    g_autoptr(GString) whole = g_string_new(NULL);
    wildcard_append_literal(whole, folder, strlen(folder));
    g_string_append_printf(whole, "/%s", pattern);
    if (g_file_test(literal, G_FILE_TEST_EXISTS))
        g_ptr_array_add(paths, g_steal_pointer(&literal));
    else
        wildcard_expand(whole->str, paths, NULL);
    return paths;
}

GPtrArray *folders_match(const GPtrArray *folders, const char *pattern, bool descend)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (char, folder, folders) {
        g_autoptr(GPtrArray) paths = paths_in(folder, pattern);
        g_ptr_array_add(paths, NULL);
        if (paths->pdata[0])
            add_files(names, (char **)paths->pdata, strlen(folder), descend);
    }
    return names->len <= MAX_BUNDLE_FILES ? g_steal_pointer(&names) : NULL;
}
