#include "batchctl/prepare/refs.h"

#include <string.h>

#include "batchctl/prepare/batch_xml.h"
#include "batchctl/prepare/builtins.h"
#include "batchctl/prepare/folders.h"
#include "batchctl/prepare/paths.h"
#include "common/collections.h"
#include "common/suggest.h"

static const char *const suffixes[] = {".lua", ".so"};

typedef struct {
    const JslBindings *bindings;
    const BundleSources *sources;
    Bundler *bundler;
    Arena arena;
    GPtrArray *aliases;   /* for each folder, its Aliases */
    GPtrArray *open_refs; /* globs, for those that are not known yet */
} Refs;

/* True if the folder has the ref, even with a fault. */
static bool find_in_folder(Refs *refs, size_t index, const char *ref, JslFaults *faults)
{
    const char *folder = refs->sources->folders->pdata[index];
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && path_stays_inside(ref); i++) {
        g_autofree char *file = g_strconcat(folder, "/", ref, suffixes[i], NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
            bundler_add_ref(refs->bundler, ref, file, NULL);
            return true;
        }
    }
    FOR_EACH (Alias, alias, (GPtrArray *)refs->aliases->pdata[index]) {
        if (!g_str_equal(alias->id, ref))
            continue;
        const char *name_in_plugin = NULL;
        g_autofree char *file = batch_xml_locate(alias, folder, &name_in_plugin, faults);
        if (file)
            bundler_add_ref(refs->bundler, ref, file, name_in_plugin);
        return true;
    }
    return false;
}

static bool find_in_folders(Refs *refs, const char *ref, JslFaults *faults)
{
    bool found = bundler_has_ref(refs->bundler, ref);
    for (size_t i = 0; !found && i < refs->sources->folders->len; i++)
        found = find_in_folder(refs, i, ref, faults);
    return found;
}

/* The refs of the job's own that match a glob. */
static GPtrArray *list_own_refs(const Refs *refs, const char *pattern)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *glob = g_strconcat(pattern, suffixes[i], NULL);
        g_autoptr(GPtrArray) files = folders_match(refs->sources->folders, glob, false);
        for (size_t n = 0; files && n < files->len; n++)
            g_ptr_array_add(names, g_strndup(files->pdata[n], strlen(files->pdata[n]) - strlen(suffixes[i])));
    }
    FOR_EACH (GPtrArray, aliases, refs->aliases)
        FOR_EACH (Alias, alias, aliases)
            if (jsl_pattern_matches(pattern, alias->id))
                g_ptr_array_add(names, g_strdup(alias->id));
    const Bundle *stored = refs->sources->stored;
    for (size_t i = 0; stored && i < stored->n_refs; i++)
        if (jsl_pattern_matches(pattern, stored->refs[i]->ref))
            g_ptr_array_add(names, g_strdup(stored->refs[i]->ref));
    return names;
}

static char *hint_for_unknown(const Refs *refs, const char *ref)
{
    g_autoptr(GPtrArray) names = list_own_refs(refs, "*");
    for (const CatalogEntry *builtin = catalog; builtin->name; builtin++)
        g_ptr_array_add(names, g_strdup(builtin->name));
    g_ptr_array_add(names, NULL);
    const char *near = suggest(ref, (const char *const *)names->pdata);
    if (near)
        return g_strdup_printf("Did you mean \"%s\"?%s", near, catalog_find(near) ? " See: batchctl artifacts" : "");
    if (g_str_has_suffix(ref, ".lua") || g_str_has_suffix(ref, ".so"))
        return g_strdup("A ref leaves out the file's suffix.");
    if (!path_stays_inside(ref))
        return g_strdup("A ref cannot lead out of the job's folder. Add the other folder with --path.");
    if (refs->sources->folders->len == 0)
        return g_strdup("A stored job has only the files that were stored with it.");
    return g_strdup_printf(
        "Put %s.lua or %s.so beside the job, or add its folder with --path. For the built-ins, see: batchctl artifacts",
        ref, ref);
}

static void check_ref(Refs *refs, const JslSite *site)
{
    const char *ref = site->ref->text;
    JslFaults *faults = refs->sources->faults;
    const CatalogEntry *builtin = catalog_find(ref);
    /* While the job's file is there, removing a script that hid a built-in brings the built-in back. */
    bool may_be_stored = !builtin || refs->sources->folders->len == 0;
    if (find_in_folders(refs, ref, faults) || (may_be_stored && bundler_add_stored_ref(refs->bundler, ref)))
        return;
    if (builtin) {
        builtin_check_use(builtin, site, refs->bindings, faults);
        return;
    }
    g_autofree char *hint = jsl_faults_are_few(faults) ? hint_for_unknown(refs, ref) : NULL;
    jsl_fault(faults, site->ref->line, "there is no artifact \"%s\"%s%s", ref, hint ? "\nhint: " : "",
              hint ? hint : "");
}

static void visit(const JslSite *site, void *context)
{
    Refs *refs = context;
    if (site->artifact->script.text)
        bundler_add_inline_script(refs->bundler, site->artifact->script);
    else if (!site->ref->unknown && *site->ref->text)
        check_ref(refs, site);
    else if (site->ref->unknown &&
             !g_ptr_array_find_with_equal_func(refs->open_refs, site->ref->text, g_str_equal, NULL))
        g_ptr_array_add(refs->open_refs, g_strdup(site->ref->text));
}

static void add_possible_refs(Refs *refs)
{
    g_auto(JslFaults) not_the_jobs = {.file = ""};
    FOR_EACH (char, pattern, refs->open_refs) {
        g_autoptr(GPtrArray) names = list_own_refs(refs, pattern);
        FOR_EACH (char, name, names)
            if (!find_in_folders(refs, name, &not_the_jobs))
                bundler_add_stored_ref(refs->bundler, name);
    }
}

void refs_check_job(const JslJob *job, const JslBindings *bindings, const BundleSources *sources, Bundler *bundler,
                    bool for_running)
{
    g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) open_refs = g_ptr_array_new_with_free_func(g_free);
    Refs refs = {
        .bindings = bindings, .sources = sources, .bundler = bundler, .aliases = aliases, .open_refs = open_refs};
    FOR_EACH (char, folder, sources->folders)
        g_ptr_array_add(aliases, batch_xml_read(&refs.arena, folder, sources->faults));
    jsl_check(job, bindings, visit, &refs, sources->faults);

    g_autoptr(JslScope) scope = jsl_scope_new(job, bindings);
    const JslResolved *listed = jsl_scope_property(scope, "batch.files");
    if (listed && (for_running || !listed->unknown))
        bundler_add_listed(bundler, listed);
    if (for_running) {
        bundler_begin_guessing(bundler);
        add_possible_refs(&refs);
    }
    arena_clear(&refs.arena);
}
