#include "batchctl/prepare.h"

#include <string.h>
#include <unistd.h>

#include "batchctl/prepare/folders.h"
#include "batchctl/prepare/parameters.h"
#include "batchctl/prepare/paths.h"
#include "batchctl/prepare/refs.h"
#include "batchctl/prepare/validators.h"
#include "batchctl/terminal.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/limits.h"
#include "common/mask.h"
#include "jsl/check.h"
#include "jsl/reach.h"

/* A job's XML, from its file or else from its stored bundle. */
typedef struct {
    char *path;  /* resolved; NULL if it comes from the bundle */
    char *shown; /* as messages name it */
    GBytes *xml;
    Bundle *stored; /* or NULL */
} Document;

static void document_clear(Document *document)
{
    g_free(document->path);
    g_free(document->shown);
    g_clear_pointer(&document->xml, g_bytes_unref);
    message_free(document->stored);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)

static bool document_read(Document *document, const char *path, const char *shown, GError **error)
{
    document->path = path_resolve(path, NULL);
    document->shown = g_strdup(shown);
    document->xml = path_read(path, MAX_JOB_FILE_SIZE, error);
    if (!document->xml)
        g_prefix_error(error, "%s: ", shown);
    return document->xml;
}

static bool document_of_launch(Document *document, const Launch *launch, GError **error)
{
    const char *path = launch->origin->job_file;
    if (launch->bundle.len)
        document->stored = message_unpack(&bundle__descriptor, launch->bundle.data, launch->bundle.len);
    if (path && (!launch->bundle.len || g_file_test(path, G_FILE_TEST_EXISTS))) {
        g_autofree char *shown = path_shown(path);
        return document_read(document, path, shown, error);
    }
    const BundleFile *file = document->stored ? bundle_job_file(document->stored) : NULL;
    if (!file)
        return fail(error, "batch.config", "the job's stored files are damaged");
    document->shown = g_strdup(file->path);
    document->xml = g_bytes_new(file->content.data, file->content.len);
    return true;
}

static JslJob *document_parse(const Document *document, JslFaults *faults)
{
    return jsl_read(g_bytes_get_data(document->xml, NULL), g_bytes_get_size(document->xml), faults);
}

static void warn_of_unreached(const Document *document, const JslJob *job)
{
    const JslElement *element = jsl_first_unreached(job);
    if (element)
        terminal_print(stderr, YELLOW,
                       "warning: %s:%d: nothing leads to %s \"%s\", so it never runs\nhint: Give the element before it "
                       "next=\"%s\". The order in the file is not enough.\n",
                       document->shown, element->line, jsl_element_names[element->kind], element->id, element->id);
}

/* Puts the typed folders before those that the origin has. */
static bool add_search_path(Origin *origin, char **typed, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = typed; folder && *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return fail(error, "batch.config", "--path \"%s\" is not a folder", *folder);
        g_ptr_array_add(folders, path_resolve(*folder, NULL));
    }
    for (size_t i = 0; i < origin->n_search_path; i++) {
        if (!g_ptr_array_find_with_equal_func(folders, origin->search_path[i], g_str_equal, NULL))
            g_ptr_array_add(folders, g_strdup(origin->search_path[i]));
        g_free(origin->search_path[i]);
    }
    g_free(origin->search_path);
    origin->search_path = (char **)g_ptr_array_steal(folders, &origin->n_search_path);
    return true;
}

typedef enum { CHECK_SYNTAX = 1, MAKE_BUNDLE = 2 } Purpose;

/* Returns the packed Bundle if that is among the purposes. */
static GBytes *check_with_refs(const Document *document, const JslJob *job, const Origin *origin,
                               const JslBindings *bindings, unsigned purposes, JslFaults *faults)
{
    g_autoptr(GPtrArray) folders =
        document->path ? folders_of_job(document->path, origin->search_path, origin->n_search_path) : g_ptr_array_new();
    BundleSources sources = {folders, document->stored, purposes & CHECK_SYNTAX, faults};
    g_autofree char *name = g_path_get_basename(document->path ? document->path : document->shown);
    g_autoptr(Bundler) bundler = bundler_new(&sources, name, document->xml);
    refs_check_job(job, bindings, &sources, bundler, purposes & MAKE_BUNDLE);
    return purposes & MAKE_BUNDLE ? bundler_pack(bundler) : NULL;
}

char *job_file_find(const char *job, char **search_path)
{
    if (g_file_test(job, G_FILE_TEST_IS_REGULAR))
        return path_resolve(job, NULL);
    if (strchr(job, '/'))
        return NULL;
    size_t count = search_path ? g_strv_length(search_path) : 0;
    for (size_t i = 0; i <= count; i++) {
        g_autofree char *path = g_strconcat(i ? search_path[i - 1] : ".", "/" JOBS_FOLDER "/", job,
                                            g_str_has_suffix(job, ".xml") ? "" : ".xml", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path_resolve(path, NULL);
    }
    return NULL;
}

char **job_file_names(char **search_path)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(JOBS_FOLDER));
    for (char **folder = search_path; folder && *folder; folder++)
        g_ptr_array_add(folders, g_build_filename(*folder, JOBS_FOLDER, NULL));
    g_autoptr(GPtrArray) files = folders_match(folders, "*.xml", false);
    char **names = g_new0(char *, (files ? files->len : 0) + 1);
    for (size_t i = 0; files && i < files->len; i++)
        names[i] = g_strndup(files->pdata[i], strlen(files->pdata[i]) - strlen(".xml"));
    return names;
}

static bool prepare(Launch *launch, const Typed *typed, bool local, GError **error)
{
    g_auto(Document) document = {0};
    if (!add_search_path(launch->origin, typed->search_path, error) || !document_of_launch(&document, launch, error))
        return false;
    g_auto(JslFaults) faults = {.file = document.shown};
    g_autoptr(JslJob) job = document_parse(&document, &faults);
    if (!job)
        return jsl_faults_none(&faults, error);

    size_t faults_of_xml = faults.count;
    parameters_check_declarations(job, &faults);
    if (!parameters_prepare(launch, typed, job, &faults, error))
        return false;
    JslBindings bindings = {.inputs = launch->inputs, .environment = environ, .unknown = JSL_CONTEXT};
    if (!local)
        bindings.unknown |= JSL_ENVIRONMENT;
    /* A missing parameter is one fault, and not another wherever it is used. */
    if (faults.count > faults_of_xml)
        bindings.unknown |= JSL_PARAMETERS;
    g_autoptr(GBytes) bundle =
        check_with_refs(&document, job, launch->origin, &bindings, document.path ? MAKE_BUNDLE : 0, &faults);
    if (!jsl_faults_none(&faults, error))
        return false;
    warn_of_unreached(&document, job);
    if (document.path) {
        set_string(&launch->origin->job_file, document.path);
        set_binary(&launch->bundle, g_bytes_get_data(bundle, NULL), g_bytes_get_size(bundle));
    }
    return job->validators->len == 0 || validators_run(launch, error);
}

bool launch_prepare(Launch *launch, const Typed *typed, bool local, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (prepare(launch, typed, local, &cause))
        return true;
    g_autofree char *masked = mask_text(cause->message, launch->inputs);
    return fail(error, "batch.config", "%s", masked);
}

JslJob *launch_job(const Launch *launch, GError **error)
{
    g_auto(Document) document = {0};
    if (!document_of_launch(&document, launch, error))
        return NULL;
    return jsl_parse(document.shown, g_bytes_get_data(document.xml, NULL), g_bytes_get_size(document.xml), error);
}

bool job_file_check(const char *path, char **search_path, bool refs, GBytes **bundle, GError **error)
{
    g_autoptr(Origin) origin = message_new(&origin__descriptor);
    g_auto(Document) document = {0};
    if (!add_search_path(origin, search_path, error) || !document_read(&document, path, path, error))
        return false;
    g_auto(JslFaults) faults = {.file = document.shown};
    g_autoptr(JslJob) job = document_parse(&document, &faults);
    if (!job)
        return jsl_faults_none(&faults, error);

    parameters_check_declarations(job, &faults);
    JslBindings bindings = {.unknown = JSL_ALL_SOURCES};
    g_autoptr(GBytes) packed = NULL;
    if (refs)
        packed = check_with_refs(&document, job, origin, &bindings, CHECK_SYNTAX | (bundle ? MAKE_BUNDLE : 0), &faults);
    else
        jsl_check(job, &bindings, NULL, NULL, &faults);
    if (!jsl_faults_none(&faults, error))
        return false;
    warn_of_unreached(&document, job);
    if (bundle)
        *bundle = g_steal_pointer(&packed);
    return true;
}
