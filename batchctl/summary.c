#include "batchctl/summary.h"

#include <inttypes.h>

#include "batchctl/table.h"
#include "batchctl/words.h"
#include "common/view.h"

#define METRICS_HEADINGS ">READ|>WRITTEN|>FILTERED|>SKIPPED|>COMMITS|>ROLLBACKS"

enum { MOST_PARTITIONS_SHOWN = 64 };

static bool printed_as_json(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (invocation->options.json)
        terminal_answer(view_of_message(invocation->arena, execution));
    return invocation->options.json;
}

/* NULL where it only repeats the batch status. */
static const char *own_exit_status(Status status, const char *exit_status)
{
    return g_strcmp0(exit_status, status_name(status)) == 0 ? NULL : exit_status;
}

static void print_headline(const ExecutionInfo *execution)
{
    g_autofree char *name = terminal_escape(execution->job_name);
    Status status = execution->batch_status;
    terminal_print(stdout, PLAIN, "Execution %" PRIu64 " of %s: ", execution->execution_id, name);
    terminal_print(stdout, status_style(status), "%s", status_name(status));
    g_autofree char *span = words_for_span(execution->start_time, execution->end_time);
    if (span && status != STATUS__ABANDONED && status != STATUS__STOPPING)
        terminal_print(stdout, PLAIN, " %s %s", status_is_running(status) ? "for" : "after", span);
    g_autofree char *exit_status = terminal_escape(own_exit_status(status, execution->exit_status));
    if (*exit_status)
        terminal_print(stdout, PLAIN, ", with exit status \"%s\"", exit_status);
    terminal_print(stdout, PLAIN, "\n");
}

static void print_fact(const char *label, char *taken)
{
    g_autofree char *text = terminal_escape(taken);
    g_free(taken);
    if (*text)
        terminal_print(stdout, PLAIN, "  %-13s%s\n", label, text);
}

static void print_facts(const ExecutionInfo *execution)
{
    print_fact("Instance", g_strdup_printf("%" PRIu64, execution->instance_id));
    print_fact("Parameters", words_for_pairs(execution->parameters, execution->n_parameters));
    print_fact("Launched by", g_strdup(execution->launched_by));
    print_fact("Skipped", words_for_list(execution->skipped_steps, execution->n_skipped_steps));
    print_fact("Run again", words_for_list(execution->rerun_steps, execution->n_rerun_steps));
    print_fact("Created", words_for_time(execution->create_time));
    print_fact("Started", words_for_time(execution->start_time));
    print_fact("Ended", words_for_time(execution->end_time));
}

/* Zeros are left blank, and so their columns out, except for the reads and writes of a step that has items. */
static void add_metrics(Table *table, const Metrics *metrics)
{
    const uint64_t counts[] = {metrics->read_count,    metrics->write_count,  metrics->filter_count,
                               metrics_skips(metrics), metrics->commit_count, metrics->rollback_count};
    bool has_items = metrics->read_count || metrics->commit_count || metrics->rollback_count;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        table_take(table, counts[i] || (has_items && i < 2) ? words_for_count(counts[i]) : NULL);
}

static void add_progress(Table *table, Status status, double progress)
{
    bool telling = status_is_running(status) && progress > 0;
    table_take(table, telling ? g_strdup_printf("%d%%", (int)(MIN(progress, 1) * 100)) : NULL);
}

static void print_steps(const ExecutionInfo *execution, bool with_workers)
{
    if (!execution->n_steps)
        return;
    g_autoptr(Table) table =
        table_new("STEP|STATUS|>DONE|" METRICS_HEADINGS "|>PARTITIONS|>TIME|WORKER|EXIT STATUS|WAITING FOR");
    for (size_t i = 0; i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        table_add(table, step->step_name);
        table_add_status(table, step->batch_status);
        add_progress(table, step->batch_status, step->progress);
        add_metrics(table, step->metrics);
        table_take(table, step->partition_count
                              ? g_strdup_printf("%u/%u", step->partitions_completed, step->partition_count)
                              : NULL);
        table_take(table, words_for_span(step->start_time, step->end_time));
        table_add(table, with_workers ? step->worker : NULL);
        table_add(table, own_exit_status(step->batch_status, step->exit_status));
        table_add(table, step->waiting_for);
    }
    table_print(table);
    terminal_print(stdout, PLAIN, "\n");
}

static void add_partition(Table *table, const PartitionInfo *partition)
{
    table_take(table, g_strdup_printf("%u", partition->partition));
    table_add_status(table, partition->batch_status);
    add_progress(table, partition->batch_status, partition->progress);
    add_metrics(table, partition->metrics);
    table_add(table, partition->worker);
    table_take(table, words_for_count(partition->attempts));
    table_add(table, own_exit_status(partition->batch_status, partition->exit_status));
    table_add(table, partition->error ? partition->error->error_class : NULL);
}

static void print_partitions(const StepInfo *step)
{
    g_autoptr(Table) table =
        table_new(">PARTITION|STATUS|>DONE|" METRICS_HEADINGS "|WORKER|>ATTEMPTS|EXIT STATUS|ERROR");
    size_t shown = 0;
    for (size_t i = 0; i < step->n_partitions && shown < MOST_PARTITIONS_SHOWN; i++) {
        if (step->n_partitions > MOST_PARTITIONS_SHOWN && step->partitions[i]->batch_status == STATUS__COMPLETED)
            continue;
        add_partition(table, step->partitions[i]);
        shown++;
    }
    if (!shown)
        return;
    g_autofree char *name = terminal_escape(step->step_name);
    terminal_print(stdout, PLAIN, "Partitions of %s", name);
    if (shown < step->n_partitions)
        terminal_print(stdout, PLAIN, " (%zu of %zu, completed ones aside; --json has all)", shown, step->n_partitions);
    terminal_print(stdout, PLAIN, ":\n");
    table_print(table);
    terminal_print(stdout, PLAIN, "\n");
}

static void print_fault(FILE *stream, const char *step_name, const Fault *fault)
{
    terminal_print(stream, RED, "error");
    if (step_name)
        terminal_print(stream, PLAIN, " in step \"%s\"", step_name);
    terminal_print(stream, PLAIN, " (%s): %s\n", fault->error_class, fault->message);
}

/* The job's error is usually that of one of its steps, and is then not repeated. */
static void print_faults(FILE *stream, const ExecutionInfo *execution)
{
    const Fault *of_job = execution->error;
    for (size_t i = 0; i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        if (!step->error)
            continue;
        print_fault(stream, step->step_name, step->error);
        if (of_job && g_str_has_suffix(of_job->message, step->error->message))
            of_job = NULL;
    }
    if (of_job)
        print_fault(stream, NULL, of_job);
}

static void print_next_command(FILE *stream, const Invocation *invocation, const ExecutionInfo *execution)
{
    Status status = execution->batch_status;
    if (status != STATUS__FAILED && status != STATUS__STOPPED)
        return;
    const char *advice = !execution->restartable    ? "It cannot be restarted. For its log"
                         : status == STATUS__FAILED ? "Once the cause is mended, resume with"
                                                    : "Resume with";
    terminal_print(stream, PLAIN, "hint: %s: %s %s %" PRIu64 "\n", advice, invocation->prefix,
                   execution->restartable ? "restart" : "logs", execution->execution_id);
}

void summary_print_id(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (!printed_as_json(invocation, execution))
        terminal_print(stdout, PLAIN, "%" PRIu64 "\n", execution->execution_id);
}

void summary_print_line(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (!printed_as_json(invocation, execution))
        print_headline(execution);
}

void summary_print_whole(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (printed_as_json(invocation, execution))
        return;
    print_headline(execution);
    print_facts(execution);
    terminal_print(stdout, PLAIN, "\n");
    print_steps(execution, true);
    for (size_t i = 0; i < execution->n_steps; i++)
        print_partitions(execution->steps[i]);
    print_faults(stdout, execution);
    if (execution->restartable)
        print_next_command(stdout, invocation, execution);
}

void summary_print_end(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (!printed_as_json(invocation, execution)) {
        print_steps(execution, false);
        print_headline(execution);
    }
    print_faults(stderr, execution);
    print_next_command(stderr, invocation, execution);
}
