#include "batchctl/web/routes.h"

#include "common/refusals.h"

static const Route routes[] = {
    {"GET", "/api/jobs", api_jobs, "limit offset"},
    {"GET", "/api/jobs/{name}", api_job, ""},
    {"GET", "/api/jobs/{name}/parameters", api_parameters, ""},
    {"GET", "/api/jobs/{name}/outline", api_job_outline, ""},
    {"GET", "/api/jobs/{name}/graph", api_job_graph, "dot"},
    {"GET", "/api/jobs/{name}/instances", api_instances, "limit offset"},
    {"GET", "/api/jobs/{name}/executions", api_executions, "status limit offset"},
    {"POST", "/api/jobs/{name}/executions", api_launch, "parameters settings new next"},
    {"GET", "/api/instances", api_instances, "job limit offset"},
    {"GET", "/api/instances/{id}", api_instance, ""},
    {"GET", "/api/executions", api_executions, "job status limit offset"},
    {"GET", "/api/executions/{id}", api_status, "brief"},
    {"GET", "/api/executions/{id}/wait", api_wait, "timeout"},
    {"GET", "/api/executions/{id}/logs", api_logs, "limit offset"},
    {"GET", "/api/executions/{id}/activity", api_activity, ""},
    {"GET", "/api/executions/{id}/outline", api_execution_outline, ""},
    {"POST", "/api/executions/{id}/restart", api_restart, "parameters settings skipSteps rerunSteps"},
    {"POST", "/api/executions/{id}/stop", api_stop, "force"},
    {"POST", "/api/executions/{id}/abandon", api_abandon, ""},
    {"GET", "/api/workers", api_workers, "limit offset"},
    {"POST", "/api/workers/{name}/drain", api_drain, ""},
    {"POST", "/api/purge", api_purge, "olderThan"},
    {"GET", "/api/overview", api_overview, "job"},
    {"GET", "/api/artifacts", api_artifacts, ""},
    {"GET", "/api/artifacts/{name}", api_artifacts, ""},
    {"GET", "/api/session", api_session, ""},
    {"GET", "/api/openapi.json", api_description, ""},
    {"GET", "/metrics", api_metrics, ""},
};

/* Points `subject` at the segment that stands for the placeholder. */
static bool matches(const Route *route, char **segments, const char **subject)
{
    g_auto(GStrv) pattern = g_strsplit(route->path, "/", -1);
    if (g_strv_length(pattern) != g_strv_length(segments))
        return false;
    for (size_t i = 0; pattern[i]; i++) {
        if (*pattern[i] == '{' && *segments[i])
            *subject = segments[i];
        else if (!g_str_equal(pattern[i], segments[i]))
            return false;
    }
    return true;
}

const Route *route_find(Exchange *exchange, char **subject, GError **error)
{
    g_auto(GStrv) segments = g_strsplit(exchange->path, "/", -1);
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        const char *encoded = NULL;
        if (!matches(route, segments, &encoded))
            continue;
        if (!g_str_equal(route->method, exchange->method)) {
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
            continue;
        }
        if (!encoded || (*subject = g_uri_unescape_string(encoded, NULL)))
            return route;
        fail(error, ERROR_USAGE, "the path has a malformed %%-escape");
        return NULL;
    }
    if (allowed->len) {
        exchange_add_header(exchange, "Allow", "%s", allowed->str);
        fail(error, ERROR_WRONG_METHOD, "this path takes only %s", allowed->str);
    } else {
        fail(error, ERROR_UNKNOWN, "there is no such path\nhint: GET /api/openapi.json lists them.");
    }
    return NULL;
}
