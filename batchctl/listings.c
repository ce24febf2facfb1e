/* The commands that list: jobs, instances, executions and workers. */
#include "batchctl/listings.h"

#include <inttypes.h>
#include <string.h>

#include "batchctl/commands.h"
#include "batchctl/job_source.h"
#include "batchctl/table.h"
#include "batchctl/words.h"
#include "common/refusals.h"
#include "common/view.h"

enum { USUAL_LIMIT = 100, MOST_IDS_SHOWN = 5, LONGEST_JOIN = 5000 };

typedef struct {
    Request__Verb verb;
    const char *field; /* of the Response, and what the rows are called */
    const char *headings;
    void (*add_row)(Table *table, const void *row);
} Listing;

static void add_job(Table *table, const void *row)
{
    const JobInfo *job = row;
    table_add(table, job->job_name);
    table_take(table, words_for_count(job->instance_count));
    table_add_id(table, job->last_execution_id);
    if (job->has_last_status)
        table_add_status(table, job->last_status);
    else
        table_add(table, NULL);
    table_take(table, words_for_time(job->last_launch_time));
    table_take(table, words_for_list(job->deployed_as, job->n_deployed_as));
}

static char *latest_ids(const uint64_t *ids, size_t count)
{
    size_t first = count > MOST_IDS_SHOWN ? count - MOST_IDS_SHOWN : 0;
    GString *text = g_string_new(first ? "..." : "");
    for (size_t i = first; i < count; i++)
        g_string_append_printf(text, "%s%" PRIu64, text->len ? ", " : "", ids[i]);
    return g_string_free(text, false);
}

static void add_instance(Table *table, const void *row)
{
    const InstanceInfo *instance = row;
    table_add_id(table, instance->instance_id);
    table_add(table, instance->job_name);
    table_add_status(table, instance->batch_status);
    table_take(table, words_for_time(instance->create_time));
    table_take(table, latest_ids(instance->execution_ids, instance->n_execution_ids));
    table_take(table, words_for_pairs(instance->parameters, instance->n_parameters));
}

/* Why it failed, less the hints; or why it waits; or what its exit status says. */
static char *remark_on(const ExecutionInfo *execution)
{
    if (execution->error)
        return g_strndup(execution->error->message, strcspn(execution->error->message, "\n"));
    if (execution->waiting_for)
        return g_strconcat("waits for ", execution->waiting_for, NULL);
    return g_strdup(words_for_exit_status(execution->batch_status, execution->exit_status));
}

static void add_execution(Table *table, const void *row)
{
    const ExecutionInfo *execution = row;
    table_add_id(table, execution->execution_id);
    table_add(table, execution->job_name);
    table_add_id(table, execution->instance_id);
    table_add_status(table, execution->batch_status);
    table_take(table, words_for_time(execution->create_time));
    table_take(table, words_for_span(execution->start_time, execution->end_time));
    table_take(table, words_for_pairs(execution->parameters, execution->n_parameters));
    table_take_styled(table, remark_on(execution), status_style(execution->batch_status));
}

static void add_worker(Table *table, const void *row)
{
    const WorkerInfo *worker = row;
    table_add(table, worker->name);
    table_add(table, worker->host);
    table_take(table, words_for_count(worker->slots));
    table_take(table, words_for_count(worker->busy));
    table_take(table, words_for_time(worker->join_time));
    table_add(table, worker->draining ? "draining" : NULL);
    table_take(table, words_for_list(worker->labels, worker->n_labels));
}

static void print_rows(const Invocation *invocation, const Listing *listing, void *const *rows, size_t count)
{
    if (invocation->options.json) {
        BatchValue list = value_list(invocation->arena, count);
        for (size_t i = 0; i < count; i++)
            list.as.many.values[i] = view_of_message(invocation->arena, rows[i]);
        terminal_answer(list);
    } else if (count) {
        g_autoptr(Table) table = table_new(listing->headings);
        for (size_t i = 0; i < count; i++)
            listing->add_row(table, rows[i]);
        table_print(table);
    } else {
        terminal_print(stderr, PLAIN, "No %s.\n", listing->field);
    }
}

bool listing_read_status(const char *typed, Request *request, GError **error)
{
    if (!typed)
        return true;
    request->has_status = true;
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (request->status = 0; request->status < status__descriptor.n_values; request->status++) {
        if (g_ascii_strcasecmp(typed, status_name(request->status)) == 0)
            return true;
        g_strv_builder_add(known, status_name(request->status));
    }
    g_autofree char *guess = words_for_guess(typed, known);
    return fail(
        error, ERROR_USAGE,
        "\"%s\" is not a batch status\nhint: %sThey are STARTING, STARTED, STOPPING, STOPPED, FAILED, COMPLETED "
        "and ABANDONED.",
        typed, guess);
}

/* The coordinator knows a job by its id, but people also name it by its file. */
static bool read_job_name(Invocation *invocation, char **name, GError **error)
{
    const char *job = invocation->arguments[0];
    if (!job || !job_source_is_path(job) || !g_file_test(job, G_FILE_TEST_IS_REGULAR)) {
        *name = g_strdup(job);
        return true;
    }
    g_autoptr(Launch) source = job_source_find(invocation, job, error);
    return source && (*name = job_source_name(source, error));
}

static char *id_of_deployed(Invocation *invocation, const char *name)
{
    Request request = request_of(REQUEST__VERB__JOBS, 0);
    g_autoptr(GError) ignored = NULL;
    g_autoptr(Response) response = invocation_ask(invocation, &request, &ignored);
    for (size_t i = 0; response && i < response->n_jobs; i++) {
        const JobInfo *job = response->jobs[i];
        for (size_t n = 0; n < job->n_deployed_as; n++)
            if (g_str_equal(job->deployed_as[n], name))
                return arena_copy(invocation->arena, job->job_name, strlen(job->job_name));
    }
    return NULL;
}

Response *listing_ask(Invocation *invocation, Request *request, GError **error)
{
    g_autoptr(Response) response = invocation_ask(invocation, request, error);
    bool no_jobs = response && request->verb == REQUEST__VERB__JOBS && !response->n_jobs;
    char *id = request->name && (no_jobs || error_is(*error, ERROR_UNKNOWN)) ? id_of_deployed(invocation, request->name)
                                                                             : NULL;
    if (!id)
        return g_steal_pointer(&response);
    g_clear_error(error);
    request->name = id;
    request->id = 0; /* it is another request now */
    return invocation_ask(invocation, request, error);
}

static void add_guess(Invocation *invocation, const char *name, GError *refusal)
{
    g_autofree char *guess = job_source_guess_id(invocation, name);
    g_autofree char *hint = g_strconcat("\nhint: ", guess, NULL);
    g_autofree char *plain = refusal->message;
    GString *message = g_string_new(plain);
    g_string_replace(message, "\nhint: ", hint, 1);
    refusal->message = g_string_free(message, false);
}

static bool list(Invocation *invocation, const Listing *listing, GError **error)
{
    const Options *options = &invocation->options;
    Request request = request_of(listing->verb, 0);
    uint64_t limit = USUAL_LIMIT;
    g_autofree char *name = NULL;
    if (!option_number("--limit", options->limit, 0, INT32_MAX, &limit, error) ||
        !option_number("--offset", options->offset, 0, INT32_MAX, &request.offset, error) ||
        !listing_read_status(options->status, &request, error) || !read_job_name(invocation, &name, error))
        return false;
    request.name = name;
    request.limit = (uint32_t)limit + 1; /* to learn whether there are more */
    g_autoptr(Response) response = listing_ask(invocation, &request, error);
    if (name && error_is(*error, ERROR_UNKNOWN))
        add_guess(invocation, name, *error);
    if (!response)
        return false;

    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&response__descriptor, listing->field);
    size_t count = G_STRUCT_MEMBER(size_t, response, field->quantifier_offset);
    print_rows(invocation, listing, G_STRUCT_MEMBER(void **, response, field->offset), MIN(count, limit));
    if (count > limit && !options->limit)
        terminal_print(stderr, PLAIN, "There are more: add --offset %" PRIu64 ", or a higher --limit.\n",
                       request.offset + limit);
    return true;
}

bool command_jobs(Invocation *invocation, GError **error)
{
    static const Listing jobs = {REQUEST__VERB__JOBS, "jobs", "~JOB|?INSTANCES|>LAST ID|STATUS|LAUNCHED|~DEPLOYED AS",
                                 add_job};
    return list(invocation, &jobs, error);
}

bool command_instances(Invocation *invocation, GError **error)
{
    static const Listing instances = {REQUEST__VERB__INSTANCES, "instances",
                                      ">INSTANCE|~JOB|STATUS|CREATED|~EXECUTIONS|~PARAMETERS", add_instance};
    return list(invocation, &instances, error);
}

bool command_executions(Invocation *invocation, GError **error)
{
    static const Listing executions = {REQUEST__VERB__EXECUTIONS, "executions",
                                       ">ID|~JOB|?INSTANCE|STATUS|CREATED|>TIME|~PARAMETERS|!REMARK", add_execution};
    return list(invocation, &executions, error);
}

bool listing_await_local_worker(Invocation *invocation, GError **error)
{
    for (Millis start = clock_monotonic(); clock_monotonic() - start < LONGEST_JOIN; g_usleep(1000)) {
        Request request = request_of(REQUEST__VERB__WORKERS, 0);
        g_autoptr(Response) response = invocation_ask(invocation, &request, error);
        if (!response || response->n_workers)
            return response != NULL;
    }
    return true;
}

bool command_workers(Invocation *invocation, GError **error)
{
    static const Listing workers = {REQUEST__VERB__WORKERS, "workers", "WORKER|~HOST|>SLOTS|>BUSY|JOINED|STATE|~LABELS",
                                    add_worker};
    return (invocation->options.coordinator || listing_await_local_worker(invocation, error)) &&
           list(invocation, &workers, error);
}
