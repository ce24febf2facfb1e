#include "batchctl/job_source.h"

#include <stdlib.h>
#include <string.h>

#include "batchctl/words.h"

enum { MOST_NAMES_TO_GUESS_FROM = 1000 };

bool job_source_is_path(const char *job)
{
    return strchr(job, '/') || g_str_has_suffix(job, ".xml");
}

static bool fetch_deployment(Invocation *invocation, Launch *launch, GError **error)
{
    Request request = request_of(REQUEST__VERB__RECALL, 0);
    request.name = launch->origin->deployed_name;
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    if (response)
        set_binary(&launch->bundle, response->launch->bundle.data, response->launch->bundle.len);
    return response != NULL;
}

static bool resolve_path(const char *path, char **resolved, GError **error)
{
    *resolved = realpath(path, NULL);
    return *resolved || fail_errno(error, "cannot find \"%s\"", path);
}

static void add_known_jobs(Invocation *invocation, bool deployed, GStrvBuilder *names)
{
    g_autoptr(GError) ignored = NULL;
    Request request = request_of(REQUEST__VERB__JOBS, 0);
    request.limit = MOST_NAMES_TO_GUESS_FROM;
    g_autoptr(Response) response = invocation->client ? client_ask(invocation->client, &request, &ignored) : NULL;
    for (size_t i = 0; response && i < response->n_jobs; i++) {
        const JobInfo *job = response->jobs[i];
        if (!deployed)
            g_strv_builder_add(names, job->job_name);
        for (size_t n = 0; deployed && n < job->n_deployed_as; n++)
            g_strv_builder_add(names, job->deployed_as[n]);
    }
}

char *job_source_guess_id(Invocation *invocation, const char *id)
{
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    add_known_jobs(invocation, false, known);
    return words_for_guess(id, known);
}

/* Among the job files beside it, which it may name without their suffix. */
static char *guess_file(const char *job)
{
    const char *slash = strrchr(job, '/');
    g_autofree char *folder = g_strndup(job, slash ? (size_t)(slash + 1 - job) : 0);
    g_autoptr(GDir) listing = g_dir_open(slash ? folder : ".", 0, NULL);
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_strconcat(folder, name, NULL);
        if (g_str_has_suffix(name, ".xml"))
            g_strv_builder_add(known, path);
    }
    g_autofree char *file = g_strconcat(job, g_str_has_suffix(job, ".xml") ? "" : ".xml", NULL);
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) ? g_strdup_printf("Did you mean \"%s\"? ", file)
                                                     : words_for_guess(file, known);
}

static char *guess_job(Invocation *invocation, const char *job)
{
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    g_auto(GStrv) at_hand = job_file_names(invocation->options.typed.search_path);
    g_strv_builder_addv(known, (const char **)at_hand);
    add_known_jobs(invocation, true, known);
    g_autofree char *guess = words_for_guess(job, known);
    return *guess ? g_steal_pointer(&guess) : guess_file(job);
}

static bool refuse_unknown(Invocation *invocation, const char *job, GError **error)
{
    g_autofree char *guess = g_strchomp(guess_job(invocation, job));
    return fail(error, ERROR_USAGE, "there is no job file \"%s\"%s%s%s", job,
                job_source_is_path(job) ? "" : ", and no job is deployed under that name", *guess ? "\nhint: " : "",
                guess);
}

/* Where local mode has never run, nothing is deployed, and a slip should not make a state folder. */
static bool may_be_deployed(const Invocation *invocation, const char *job)
{
    if (!*job || job_source_is_path(job))
        return false;
    return invocation->options.coordinator || local_has_state(invocation->options.state);
}

static bool locate(Invocation *invocation, const char *job, Launch *launch, GError **error)
{
    g_autofree char *file = job_file_find(job, invocation->options.typed.search_path);
    if (file)
        return resolve_path(file, &launch->origin->job_file, error);
    if (!may_be_deployed(invocation, job))
        return refuse_unknown(invocation, job, error);
    launch->origin->deployed_name = g_strdup(job);
    g_autoptr(GError) cause = NULL;
    if (fetch_deployment(invocation, launch, &cause))
        return true;
    if (error_is(cause, ERROR_USAGE))
        return refuse_unknown(invocation, job, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

Launch *job_source_find(Invocation *invocation, const char *job, GError **error)
{
    g_autoptr(Launch) launch = message_new(&launch__descriptor);
    bool found = resolve_path(".", &launch->origin->directory, error) && locate(invocation, job, launch, error);
    return found ? g_steal_pointer(&launch) : NULL;
}

Launch *job_source_deployed(Invocation *invocation, const char *name, GError **error)
{
    g_autoptr(Launch) launch = message_new(&launch__descriptor);
    launch->origin->deployed_name = g_strdup(name);
    bool found = resolve_path(".", &launch->origin->directory, error) && fetch_deployment(invocation, launch, error);
    return found ? g_steal_pointer(&launch) : NULL;
}

Launch *job_source_recall(Invocation *invocation, uint64_t execution_id, GError **error)
{
    Request request = request_of(REQUEST__VERB__RECALL, execution_id);
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    if (!response)
        return NULL;
    const Launch *earlier = response->launch;
    g_autoptr(Launch) launch = message_new(&launch__descriptor);
    SET_MESSAGE(launch->origin, earlier->origin);
    SET_MESSAGE(launch->inputs, earlier->inputs);
    set_binary(&launch->bundle, earlier->bundle.data, earlier->bundle.len);
    g_autoptr(GError) cause = NULL;
    /* If the deployment is gone, the stored files serve. */
    if (launch->origin->deployed_name && !fetch_deployment(invocation, launch, &cause) &&
        error_is(cause, ERROR_UNREACHABLE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return g_steal_pointer(&launch);
}

char *job_source_name(const Launch *launch, GError **error)
{
    g_autoptr(JslJob) job = launch_job(launch, error);
    return job ? g_strdup(job->id) : NULL;
}
