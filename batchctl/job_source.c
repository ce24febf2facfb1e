#include "batchctl/job_source.h"

#include <stdlib.h>
#include <string.h>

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

static bool locate(Invocation *invocation, const char *job, Launch *launch, GError **error)
{
    g_autofree char *file = job_file_find(job, invocation->options.typed.search_path);
    if (file)
        return resolve_path(file, &launch->origin->job_file, error);
    if (!*job || job_source_is_path(job))
        return fail(error, ERROR_USAGE, "there is no job file \"%s\"", job);
    launch->origin->deployed_name = g_strdup(job);
    if (fetch_deployment(invocation, launch, error))
        return true;
    if (error_is(*error, ERROR_USAGE))
        g_prefix_error(error, "there is no job file \"%s\", and ", job);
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
