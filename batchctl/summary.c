#include "batchctl/summary.h"

#include <inttypes.h>

#include "batchctl/table.h"
#include "batchctl/words.h"
#include "common/view.h"

#define METRICS_HEADINGS ">READ|>WRITTEN|>FILTERED|>SKIPPED|?COMMITS|?ROLLBACKS"

enum { MOST_PARTITIONS_SHOWN = 16 };

static bool printed_as_json(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (invocation->options.json)
        terminal_answer(view_of_message(invocation->arena, execution));
    return invocation->options.json;
}

char *summary_headline(const ExecutionInfo *execution, FILE *stream)
{
    g_autofree char *name = terminal_escape(execution->job_name);
    Status status = execution->batch_status;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "Execution %" PRIu64 " of %s: ", execution->execution_id, name);
    terminal_style(line, stream, status_style(status), status_name(status));
    g_autofree char *span = words_for_span(execution->start_time, execution->end_time);
    if (span && status != STATUS__ABANDONED && status != STATUS__STOPPING)
        g_string_append_printf(line, " %s %s", status_is_running(status) ? "for" : "after", span);
    g_autofree char *exit_status = terminal_escape(words_for_exit_status(status, execution->exit_status));
    if (*exit_status)
        g_string_append_printf(line, ", with exit status \"%s\"", exit_status);
    return g_string_free(line, false);
}

char *summary_wait(const ExecutionInfo *execution)
{
    g_autofree char *sentence = NULL;
    for (size_t i = 0; !sentence && i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        if (step->waiting_for)
            sentence = g_strdup_printf("Step \"%s\" is waiting for %s.", step->step_name, step->waiting_for);
    }
    if (!sentence && execution->waiting_for)
        sentence = g_strdup_printf("It is waiting for %s.", execution->waiting_for);
    return sentence ? terminal_escape(sentence) : NULL;
}

static void print_headline(const ExecutionInfo *execution)
{
    g_autofree char *headline = summary_headline(execution, stdout);
    g_autofree char *wait = summary_wait(execution);
    terminal_put(stdout, headline);
    terminal_put(stdout, "\n");
    if (wait)
        terminal_print(stdout, YELLOW, "%s\n", wait);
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
        table_new("~STEP|STATUS|>DONE|" METRICS_HEADINGS "|>PARTITIONS|>TIME|~WORKER|!EXIT STATUS");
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
        table_add(table, words_for_exit_status(step->batch_status, step->exit_status));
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
    table_add(table, words_for_exit_status(partition->batch_status, partition->exit_status));
    table_add(table, partition->error ? partition->error->error_class : NULL);
}

/* Of too many to show, those that failed come first, and those that are done or never began are left out. */
static size_t add_notable_partitions(Table *table, const StepInfo *step)
{
    size_t shown = 0;
    for (int failed = true; failed >= 0; failed--) {
        for (size_t i = 0; i < step->n_partitions && shown < MOST_PARTITIONS_SHOWN; i++) {
            const PartitionInfo *partition = step->partitions[i];
            Status status = partition->batch_status;
            if ((status == STATUS__FAILED) == failed && status != STATUS__COMPLETED &&
                (partition->attempts || partition->error)) {
                add_partition(table, partition);
                shown++;
            }
        }
    }
    return shown;
}

static void print_partitions(const StepInfo *step)
{
    g_autoptr(Table) table =
        table_new(">PARTITION|STATUS|>DONE|" METRICS_HEADINGS "|~WORKER|>ATTEMPTS|~EXIT STATUS|!ERROR");
    bool few = step->n_partitions <= MOST_PARTITIONS_SHOWN;
    for (size_t i = 0; few && i < step->n_partitions; i++)
        add_partition(table, step->partitions[i]);
    size_t shown = few ? step->n_partitions : add_notable_partitions(table, step);
    if (!shown)
        return;
    g_autofree char *name = terminal_escape(step->step_name);
    terminal_print(stdout, PLAIN, "Partitions of %s", name);
    if (shown < step->n_partitions)
        terminal_print(stdout, PLAIN, " (%zu of %zu; --json has all)", shown, step->n_partitions);
    terminal_print(stdout, PLAIN, ":\n");
    table_print(table);
    terminal_print(stdout, PLAIN, "\n");
}

void summary_print_fault(FILE *stream, const char *step_name, const Fault *fault)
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
        summary_print_fault(stream, step->step_name, step->error);
        if (of_job && g_str_has_suffix(of_job->message, step->error->message))
            of_job = NULL;
    }
    if (of_job)
        summary_print_fault(stream, NULL, of_job);
}

typedef struct {
    const char *purpose, *command;
} Advice;

/* As at a control total that does not match. */
static bool failed_after_its_last_item(const ExecutionInfo *execution)
{
    for (size_t i = 0; i < execution->n_steps; i++)
        if (execution->steps[i]->all_committed)
            return true;
    return false;
}

static Advice advice_for(const ExecutionInfo *execution)
{
    Status status = execution->batch_status;
    if (status_is_running(status))
        return (Advice){"Follow it with", "wait"};
    if (status == STATUS__FAILED || status == STATUS__STOPPED) {
        if (!execution->restartable)
            return (Advice){"It cannot be restarted. For its log", "logs"};
        if (status == STATUS__FAILED && failed_after_its_last_item(execution))
            return (Advice){"The step has committed all its items, and a restart reads none again. If they were wrong, "
                            "mend the input and launch with --new.\nhint: If they were right, finish with",
                            "restart"};
        return (Advice){status == STATUS__FAILED ? "Once the cause is mended, resume with" : "Resume with", "restart"};
    }
    for (size_t i = 0; i < execution->n_steps; i++)
        if (metrics_skips(execution->steps[i]->metrics))
            return (Advice){"See what was skipped, and why, with", "logs"};
    return (Advice){"For its log", "logs"};
}

static void print_next_command(FILE *stream, const Invocation *invocation, const ExecutionInfo *execution)
{
    uint64_t id = MAX(invocation->latest_of_instance, execution->execution_id);
    Advice advice = id == execution->execution_id
                        ? advice_for(execution)
                        : (Advice){"It has been restarted since. For the latest execution", "status"};
    terminal_print(stream, PLAIN, "hint: %s: ", advice.purpose);
    terminal_print(stream, BOLD, "%s %s %" PRIu64, invocation->prefix, advice.command, id);
    terminal_put(stream, "\n");
}

void summary_print_id(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (printed_as_json(invocation, execution))
        return;
    terminal_print(stdout, PLAIN, "%" PRIu64 "\n", execution->execution_id);
    if (terminal_is_live())
        print_next_command(stderr, invocation, execution);
}

void summary_print_line(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (printed_as_json(invocation, execution))
        return;
    print_headline(execution);
    if (execution->batch_status != STATUS__ABANDONED)
        print_next_command(stdout, invocation, execution);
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
    print_next_command(stdout, invocation, execution);
}

void summary_print_end(const Invocation *invocation, const ExecutionInfo *execution)
{
    if (!printed_as_json(invocation, execution)) {
        print_steps(execution, false);
        print_headline(execution);
    }
    print_faults(stderr, execution);
    if (execution->batch_status != STATUS__COMPLETED)
        print_next_command(stderr, invocation, execution);
    else if (!invocation->options.json)
        print_next_command(stdout, invocation, execution);
}
