#include "batchctl/prepare/bundle.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "batchctl/prepare/folders.h"
#include "batchctl/prepare/paths.h"
#include "common/collections.h"
#include "common/limits.h"

/* Holds the files that batch.xml names outside the folders, or that another file hides. */
#define ELSEWHERE ".elsewhere"

struct Bundler {
    BundleSources sources;
    const char *job_name;
    GTree *files, *refs; /* of BundleFile and BundleRef */
    size_t size;
    bool full;
    GHashTable *seen_scripts, *seen_modules;
    GQueue wanted_modules, computed_modules;
    bool guessing;
};

static BundleFile *put_file(Bundler *bundler, const char *name, Binary content, bool executable)
{
    BundleFile *file = message_new(&bundle_file__descriptor);
    file->path = g_strdup(name);
    file->executable = executable;
    /* The NUL after the content is for lua_source.h. */
    file->content = (Binary){content.len, g_malloc0(content.len + 1)};
    if (content.len)
        memcpy(file->content.data, content.data, content.len);
    g_tree_replace(bundler->files, file->path, file);
    bundler->size += content.len;
    return file;
}

static Binary binary_of(GBytes *bytes)
{
    return (Binary){g_bytes_get_size(bytes), (uint8_t *)g_bytes_get_data(bytes, NULL)};
}

Bundler *bundler_new(const BundleSources *sources, const char *job_name, GBytes *job_xml)
{
    Bundler *bundler = g_new0(Bundler, 1);
    bundler->sources = *sources;
    bundler->files = name_tree_new(message_free);
    bundler->refs = name_tree_new(message_free);
    bundler->seen_scripts = g_hash_table_new(NULL, NULL);
    bundler->seen_modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bundler->job_name = put_file(bundler, job_name, binary_of(job_xml), false)->path;
    return bundler;
}

void bundler_free(Bundler *bundler)
{
    g_tree_unref(bundler->files);
    g_tree_unref(bundler->refs);
    g_queue_clear(&bundler->computed_modules);
    g_hash_table_unref(bundler->seen_scripts);
    g_hash_table_unref(bundler->seen_modules);
    g_free(bundler);
}

static bool has_room_for(Bundler *bundler, const char *shown, size_t size)
{
    if (!bundler->full &&
        (bundler->size + size > MAX_BUNDLE_SIZE || g_tree_nnodes(bundler->files) >= MAX_BUNDLE_FILES)) {
        jsl_fault(bundler->sources.faults, 0,
                  "with \"%s\", the files that travel with the job pass the limit of %zu MiB or %d files\nhint: Data "
                  "files do not travel. Keep them where the workers can reach them.",
                  shown, MAX_BUNDLE_SIZE / MEBIBYTE, MAX_BUNDLE_FILES);
        bundler->full = true;
    }
    return !bundler->full;
}

/* Each of the `carry` functions returns the bundle's file of that name, or NULL. */
static const BundleFile *carry_from_disk(Bundler *bundler, const char *name, const char *path)
{
    const BundleFile *present = g_tree_lookup(bundler->files, name);
    if (present)
        return present;
    g_autofree char *shown = path_shown(path);
    struct stat status;
    if (stat(path, &status) != 0 || !has_room_for(bundler, shown, (size_t)status.st_size))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = path_read(path, MAX_BUNDLE_SIZE, &error);
    if (content)
        return put_file(bundler, name, binary_of(content), status.st_mode & S_IXUSR);
    if (!bundler->guessing)
        jsl_fault_in(bundler->sources.faults, shown, 0, "%s", error->message);
    return NULL;
}

static const BundleFile *carry_stored(Bundler *bundler, const BundleFile *stored)
{
    const BundleFile *present = g_tree_lookup(bundler->files, stored->path);
    if (present || !has_room_for(bundler, stored->path, stored->content.len))
        return present;
    return put_file(bundler, stored->path, stored->content, stored->executable);
}

static const BundleFile *carry(Bundler *bundler, const char *name)
{
    g_autofree char *path = folders_find(bundler->sources.folders, name);
    g_autofree char *tidy = g_canonicalize_filename(name, "/");
    if (path)
        return carry_from_disk(bundler, tidy + 1, path);
    const Bundle *stored = bundler->sources.stored;
    for (size_t i = 0; stored && i < stored->n_files; i++)
        if (g_str_equal(stored->files[i]->path, name))
            return carry_stored(bundler, stored->files[i]);
    return NULL;
}

/* Scripts */

static void read_script(Bundler *bundler, const LuaSource *source)
{
    if (bundler->sources.check_syntax && !bundler->guessing)
        lua_source_check_syntax(source, bundler->sources.faults);
    g_auto(GStrv) modules = lua_source_requires(source);
    for (char **module = modules; *module; module++) {
        if (g_hash_table_contains(bundler->seen_modules, *module))
            continue;
        char *kept = g_strdup(*module);
        g_hash_table_add(bundler->seen_modules, kept);
        g_queue_push_tail(g_str_has_suffix(kept, "*") ? &bundler->computed_modules : &bundler->wanted_modules, kept);
    }
}

/* Takes NULL, and files that are no scripts. */
static void read_if_script(Bundler *bundler, const BundleFile *file)
{
    if (!file || !g_str_has_suffix(file->path, ".lua") || !g_hash_table_add(bundler->seen_scripts, (void *)file))
        return;
    g_autofree char *path = folders_find(bundler->sources.folders, file->path);
    g_autofree char *shown = path_shown(path ? path : file->path);
    read_script(bundler, &(LuaSource){shown, 1, (const char *)file->content.data, file->content.len});
}

/* A module that is not found may be LuaJIT's own, or installed on the workers. */
static void carry_module(Bundler *bundler, const char *module)
{
    g_autofree char *as_file = g_strconcat(module, ".lua", NULL);
    g_autofree char *as_folder = g_strconcat(module, "/init.lua", NULL);
    const BundleFile *file = carry(bundler, as_file);
    read_if_script(bundler, file ? file : carry(bundler, as_folder));
}

static void carry_possible_modules(Bundler *bundler, const char *pattern)
{
    g_autoptr(GPtrArray) names = folders_match(bundler->sources.folders, pattern, true);
    if (!names) {
        jsl_fault(
            bundler->sources.faults, 0,
            "a script requires a module by a computed name, and there are more than %d files to look "
            "through\nhint: Give the job a folder of its own, or begin the name with one: require(\"rules.\" .. name).",
            MAX_BUNDLE_FILES);
        return;
    }
    FOR_EACH (char, name, names)
        if (g_str_has_suffix(name, ".lua"))
            read_if_script(bundler, carry(bundler, name));
}

static void carry_modules(Bundler *bundler)
{
    for (;;) {
        if (bundler->wanted_modules.length)
            carry_module(bundler, g_queue_pop_head(&bundler->wanted_modules));
        else if (bundler->guessing && bundler->computed_modules.length)
            carry_possible_modules(bundler, g_queue_pop_head(&bundler->computed_modules));
        else
            return;
    }
}

void bundler_add_inline_script(Bundler *bundler, JslText script)
{
    read_script(bundler, &(LuaSource){bundler->sources.faults->file, script.line, script.text, strlen(script.text)});
    carry_modules(bundler);
}

void bundler_begin_guessing(Bundler *bundler)
{
    bundler->guessing = true;
    carry_modules(bundler);
}

/* Refs */

bool bundler_has_ref(const Bundler *bundler, const char *ref)
{
    return g_tree_lookup(bundler->refs, ref);
}

/* By its bytes alone: loading it would run its code, and it may be built for the workers' kind of machine. */
static void check_plugin(const Bundler *bundler, const BundleFile *file)
{
    static const char entry_point[] = "batch_plugin_v1";
    Binary content = file->content;
    if (content.len < SELFMAG || memcmp(content.data, ELFMAG, SELFMAG) != 0)
        jsl_fault_in(bundler->sources.faults, file->path, 0, "this is not a shared library, so it cannot be a plugin");
    else if (!memmem(content.data, content.len, entry_point, sizeof entry_point))
        jsl_fault_in(bundler->sources.faults, file->path, 0, "the plugin does not define %s", entry_point);
}

static void put_ref(Bundler *bundler, const char *ref, const BundleFile *file, const char *name_in_plugin)
{
    if (!file)
        return;
    BundleRef *entry = message_new(&bundle_ref__descriptor);
    entry->ref = g_strdup(ref);
    entry->path = g_strdup(file->path);
    entry->name = g_strdup(name_in_plugin);
    g_tree_replace(bundler->refs, entry->ref, entry);
    if (bundler->sources.check_syntax && !bundler->guessing && !g_str_has_suffix(file->path, ".lua"))
        check_plugin(bundler, file);
    read_if_script(bundler, file);
    carry_modules(bundler);
}

/* The name under which folders_find() gives this file, if there is one. */
static char *name_in_bundle(const Bundler *bundler, const char *file)
{
    FOR_EACH (char, folder, bundler->sources.folders) {
        size_t length = strlen(folder);
        if (!g_str_has_prefix(file, folder) || file[length] != '/')
            continue;
        g_autofree char *found = folders_find(bundler->sources.folders, file + length + 1);
        if (g_strcmp0(found, file) == 0)
            return g_strdup(file + length + 1);
    }
    return g_build_filename(ELSEWHERE, file, NULL);
}

void bundler_add_ref(Bundler *bundler, const char *ref, const char *file, const char *name_in_plugin)
{
    g_autofree char *tidy = g_canonicalize_filename(file, NULL);
    g_autofree char *name = name_in_bundle(bundler, tidy);
    put_ref(bundler, ref, carry_from_disk(bundler, name, file), name_in_plugin);
}

bool bundler_add_stored_ref(Bundler *bundler, const char *ref)
{
    const Bundle *stored = bundler->sources.stored;
    for (size_t i = 0; stored && i < stored->n_refs; i++)
        if (g_str_equal(stored->refs[i]->ref, ref))
            put_ref(bundler, ref, carry(bundler, stored->refs[i]->path), stored->refs[i]->name);
    return bundler_has_ref(bundler, ref);
}

/* batch.files */

static bool carry_stored_matches(Bundler *bundler, const char *pattern)
{
    g_autofree char *tidy = g_canonicalize_filename(pattern, "/");
    const Bundle *stored = bundler->sources.stored;
    bool found = false;
    for (size_t i = 0; stored && i < stored->n_files; i++) {
        const char *path = stored->files[i]->path;
        if (!tidy[1] || g_str_equal(tidy + 1, path) || fnmatch(tidy + 1, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
            carry_stored(bundler, stored->files[i]);
            found = true;
        }
    }
    return found;
}

static void carry_listed(Bundler *bundler, const char *pattern, const JslResolved *list)
{
    JslFaults *faults = bundler->sources.faults;
    if (!path_stays_inside(pattern)) {
        jsl_fault(faults, list->line,
                  "batch.files names \"%s\", which is outside the job's folder\nhint: Put a link to it in the folder, "
                  "or add its own with --path.",
                  pattern);
        return;
    }
    g_autoptr(GPtrArray) names = folders_match(bundler->sources.folders, pattern, true);
    if (!names) {
        jsl_fault(faults, list->line, "batch.files names \"%s\", which is more than %d files", pattern,
                  MAX_BUNDLE_FILES);
        return;
    }
    FOR_EACH (char, name, names)
        carry(bundler, name);
    if (names->len == 0 && !carry_stored_matches(bundler, pattern) && !list->unknown)
        jsl_fault(faults, list->line, "batch.files names \"%s\", which matches no file in the job's folder", pattern);
}

void bundler_add_listed(Bundler *bundler, const JslResolved *list)
{
    g_auto(GStrv) patterns = g_strsplit_set(list->text, ",\n", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (*g_strstrip(*pattern))
            carry_listed(bundler, *pattern, list);
}

GBytes *bundler_pack(const Bundler *bundler)
{
    Bundle bundle = BUNDLE__INIT;
    bundle.job_path = (char *)bundler->job_name;
    FOR_EACH_IN_TREE (BundleFile, file, bundler->files)
        APPEND(&bundle, files, file);
    FOR_EACH_IN_TREE (BundleRef, ref, bundler->refs)
        APPEND(&bundle, refs, ref);
    GBytes *packed = message_pack(&bundle);
    g_free(bundle.files);
    g_free(bundle.refs);
    return packed;
}
