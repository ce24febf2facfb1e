/* /metrics, in Prometheus's text format. All are gauges, since a purge lowers even the counts. */
#include <inttypes.h>

#include "batchctl/web/routes.h"
#include "common/limits.h"

static void describe(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP batchyard_%s %s\n# TYPE batchyard_%s gauge\n", name, help, name);
}

static void write_gauge(GString *out, const char *name, const char *help, uint64_t value)
{
    describe(out, name, help);
    g_string_append_printf(out, "batchyard_%s %" PRIu64 "\n", name, value);
}

static void write_overview(GString *out, const Overview *overview)
{
    write_gauge(out, "workers", "Workers that have joined.", overview->workers);
    write_gauge(out, "slots", "Slots of all workers.", overview->slots);
    write_gauge(out, "tasks_running", "Tasks that hold a slot.", overview->tasks_running);
    write_gauge(out, "tasks_queued", "Tasks that would start if there were a slot for them.", overview->tasks_queued);
    describe(out, "executions", "Stored executions, by batch status.");
    for (size_t i = 0; i < overview->n_executions; i++)
        g_string_append_printf(out, "batchyard_executions{status=\"%s\"} %" PRIu64 "\n",
                               status_name(overview->executions[i]->batch_status), overview->executions[i]->count);
}

/* A job's id is an XML name, so it needs no escaping. The label is not "job", which Prometheus keeps for itself. */
static void write_times(GString *out, const Response *listing, const char *name, size_t field, const char *help)
{
    describe(out, name, help);
    for (size_t i = 0; i < listing->n_jobs; i++) {
        int64_t time = G_STRUCT_MEMBER(int64_t, listing->jobs[i], field);
        g_string_append_printf(out, "batchyard_%s{job_name=\"%s\"} %" PRId64 ".%03d\n", name,
                               listing->jobs[i]->job_name, time / 1000, (int)(time % 1000));
    }
}

static void write_jobs(GString *out, const Response *listing)
{
    write_times(out, listing, "job_last_launch_timestamp_seconds", offsetof(JobInfo, last_launch_time),
                "When the job was last launched, or 0.");
    write_times(out, listing, "job_last_success_timestamp_seconds", offsetof(JobInfo, last_success_time),
                "When the job last completed, or 0.");
    describe(out, "job_last_status", "1 for the batch status of the job's latest execution, and 0 for the others.");
    for (size_t i = 0; i < listing->n_jobs; i++) {
        const JobInfo *job = listing->jobs[i];
        for (Status status = STATUS__STARTING; status <= STATUS__ABANDONED; status++)
            g_string_append_printf(out, "batchyard_job_last_status{job_name=\"%s\",status=\"%s\"} %d\n", job->job_name,
                                   status_name(status), job->has_last_status && job->last_status == status);
    }
}

bool api_metrics(ApiCall *call, GError **error)
{
    Request for_overview = request_of(REQUEST__VERB__OVERVIEW, 0), for_jobs = request_of(REQUEST__VERB__JOBS, 0);
    g_autoptr(Response) cluster = invocation_ask(call->invocation, &for_overview, error);
    g_autoptr(Response) listing = cluster ? invocation_ask(call->invocation, &for_jobs, error) : NULL;
    if (!listing)
        return false;
    GString *out = call->exchange->content;
    call->exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    describe(out, "build_info", "1, labelled with the version of batchctl.");
    g_string_append(out, "batchyard_build_info{version=\"" BATCHYARD_VERSION "\"} 1\n");
    write_overview(out, cluster->overview);
    write_jobs(out, listing);
    return true;
}
