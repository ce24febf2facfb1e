#include "worker/bundles.h"

#include "common/error.h"
#include "common/executor_process.h"

enum { KEPT_BUNDLES = 16 };

struct Bundles {
    char *root;
    GHashTable *by_hash;
};

static void cached_bundle_free(void *data)
{
    CachedBundle *cached = data;
    folder_remove(cached->folder);
    g_free(cached->folder);
    message_free(cached->outline);
    message_free(cached->fault);
    g_free(cached);
}

Bundles *bundles_new(const char *scratch, GError **error)
{
    g_autofree char *root = g_canonicalize_filename("batch-worker-XXXXXX", scratch);
    if (g_mkdir_with_parents(scratch, 0700) != 0 || !g_mkdtemp(root)) {
        fail_errno(error, "cannot make a folder for the jobs' files in \"%s\"", scratch);
        return NULL;
    }
    Bundles *bundles = g_new(Bundles, 1);
    bundles->root = g_steal_pointer(&root);
    bundles->by_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cached_bundle_free);
    return bundles;
}

void bundles_free(Bundles *bundles)
{
    g_hash_table_unref(bundles->by_hash);
    folder_remove(bundles->root);
    g_free(bundles->root);
    g_free(bundles);
}

static void keep_only_job_file(Bundle *bundle)
{
    BundleFile *job_file = message_copy(bundle_job_file(bundle));
    CLEAR_MESSAGES(bundle, files);
    APPEND(bundle, files, job_file);
}

void bundles_add(Bundles *bundles, Binary packed)
{
    g_autofree char *hash = bundle_hash(packed.data, packed.len);
    g_autoptr(Bundle) bundle = message_unpack(&bundle__descriptor, packed.data, packed.len);
    if (!bundle || !bundle_job_file(bundle) || bundles_find(bundles, hash))
        return;
    CachedBundle *cached = g_new0(CachedBundle, 1);
    cached->folder = g_build_filename(bundles->root, hash, NULL);
    g_autoptr(GError) error = NULL;
    if (!bundle_extract(bundle, cached->folder, &error))
        cached->fault = fault_from_error(error);
    keep_only_job_file(bundle);
    cached->outline = g_steal_pointer(&bundle);
    g_hash_table_insert(bundles->by_hash, g_steal_pointer(&hash), cached);
}

CachedBundle *bundles_find(Bundles *bundles, const char *hash)
{
    CachedBundle *cached = g_hash_table_lookup(bundles->by_hash, hash);
    /* Systems clean their temporary folders under programs that run for weeks. */
    if (cached && !cached->users && !cached->fault && !g_file_test(cached->folder, G_FILE_TEST_IS_DIR)) {
        g_hash_table_remove(bundles->by_hash, hash);
        return NULL;
    }
    return cached;
}

static gboolean is_surplus(void *hash, void *data, void *crowded)
{
    const CachedBundle *cached = data;
    return !cached->users && (cached->fault || *(bool *)crowded);
}

void bundles_trim(Bundles *bundles)
{
    bool crowded = g_hash_table_size(bundles->by_hash) > KEPT_BUNDLES;
    g_hash_table_foreach_remove(bundles->by_hash, is_surplus, &crowded);
}
