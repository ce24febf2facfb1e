/* routes.h: what each path does. openapi.json describes the same routes, and a test holds the two together. */
#pragma once
#include "batchctl/web/call.h"

typedef bool ApiFunction(ApiCall *call, GError **error);

typedef struct {
    const char *method;
    const char *path; /* at most one segment is a {placeholder} */
    ApiFunction *run;
    const char *options; /* that it takes, separated by spaces */
} Route;

/* Sets `subject` if the route has a placeholder. Fails as 404 or 405. */
const Route *route_find(Exchange *exchange, char **subject, GError **error);

/* api_listings.c */
ApiFunction api_jobs, api_instances, api_instance, api_executions, api_workers, api_overview, api_artifacts,
    api_session;

/* api_jobs.c */
ApiFunction api_job, api_parameters, api_job_outline, api_job_graph;

/* api_executions.c */
ApiFunction api_status, api_wait, api_logs, api_activity, api_execution_outline;

/* api_changes.c */
ApiFunction api_launch, api_restart, api_stop, api_abandon, api_drain, api_purge;

/* metrics.c, and site.c */
ApiFunction api_metrics, api_description;
