/* The try command: each chunk step in turn is tried in a private executor. */
#include <fnmatch.h>
#include <string.h>

#include "batchctl/commands.h"
#include "batchctl/job_source.h"
#include "batchctl/private_task.h"
#include "batchctl/summary.h"
#include "batchctl/terminal.h"
#include "batchctl/try/finding.h"
#include "batchctl/try/order.h"
#include "common/collections.h"
#include "common/fault.h"
#include "common/mask.h"
#include "worker/artifacts/catalog.h"

enum { USUAL_ITEMS = 10, MOST_ITEMS = 1000000, MOST_SECONDS = 60 };

typedef struct {
    Invocation *invocation;
    const Launch *launch;
    uint32_t item_limit;
    int interrupts;
    GPtrArray *outputs;  /* of Pair: a step so far, and a file or database that it would write */
    bool unseen_effects; /* something that was not run may write elsewhere too */
} Rehearsal;

/* Secrets */

static void mask_value(Arena *arena, BatchValue *value, const Inputs *inputs)
{
    for (size_t i = 0; value_is_container(value) && i < value->length; i++)
        mask_value(arena, &value->as.many.values[i], inputs);
    if (value->type != BATCH_TEXT || !value->length)
        return;
    g_autofree char *plain = g_strndup(value->as.text, value->length);
    g_autofree char *masked = mask_text(plain, inputs);
    if (!g_str_equal(plain, masked))
        *value = value_of_string(arena_copy(arena, masked, strlen(masked)));
}

static bool take_results(const Rehearsal *rehearsal, Report *report, Finding *finding, GError **error)
{
    Arena *arena = rehearsal->invocation->arena;
    const Inputs *inputs = rehearsal->launch->inputs;
    const Trial *trial = finding->trial = report->trial;
    if ((finding->error = report->error))
        fault_conceal(report->error, inputs, SIZE_MAX);
    finding->items = value_list(arena, trial ? trial->n_items : 0);
    for (size_t i = 0; trial && i < trial->n_items; i++)
        if (!value_unpack(arena, trial->items[i], &finding->items.as.many.values[i], error))
            return false;
    mask_value(arena, &finding->items, inputs);
    for (size_t i = 0; trial && i < trial->n_skips; i++)
        fault_conceal(trial->skips[i], inputs, SIZE_MAX);
    return true;
}

/* What earlier steps would have done */

static void remember_outputs(Rehearsal *rehearsal, const JslElement *step, const Report *report)
{
    guint before = rehearsal->outputs->len;
    for (size_t i = 0; i < report->n_declarations; i++) {
        const Declaration *declared = report->declarations[i];
        bool database = declared->kind != DECLARATION__KIND__SOURCE && g_str_has_prefix(declared->property, "\"url\"");
        if (declared->kind != DECLARATION__KIND__OUTPUT_FILE && !database)
            continue;
        g_ptr_array_add(rehearsal->outputs, pair_new(step->id, declared->value));
        rehearsal->unseen_effects |= declared->per_partition;
    }
    rehearsal->unseen_effects |= rehearsal->outputs->len == before || !report->trial || report->trial->unseen_effects;
}

/* The earlier step that would write what this one reads, or NULL. */
static const char *find_supplier(const Rehearsal *rehearsal, const Report *report)
{
    for (size_t i = 0; i < report->n_declarations; i++) {
        const Declaration *source = report->declarations[i];
        FOR_EACH (const Pair, output, rehearsal->outputs)
            if (source->kind == DECLARATION__KIND__SOURCE &&
                (g_str_equal(source->value, output->value) || fnmatch(source->value, output->value, FNM_PATHNAME) == 0))
                return output->name;
    }
    return NULL;
}

static bool lacks_input(const Report *report)
{
    const Trial *trial = report->trial;
    /* Those that come before any read are from creating the artifacts: a folder or a path that is still to be made. */
    bool unready =
        g_str_equal(report->error->error_class, "batch.io") || strstr(report->error->message, "#{jobContext[");
    return trial && (trial->end == TRIAL__END__INPUT_MISSING || (unready && !trial->metrics->read_count));
}

#define NOTE(finding, ...) g_ptr_array_add((finding)->notes, g_strdup_printf(__VA_ARGS__))

static void judge(const Rehearsal *rehearsal, const Report *report, Finding *finding)
{
    const char *supplier = find_supplier(rehearsal, report);
    const Trial *trial = report->trial;
    bool excused = rehearsal->unseen_effects;
    if (report->error)
        finding->verdict = lacks_input(report) && (supplier || excused) ? VERDICT_NOT_TRIED : VERDICT_FAILED;
    if (supplier)
        NOTE(finding, "Step \"%s\" would write its input first%s.", supplier,
             finding->verdict == VERDICT_NOT_TRIED ? "" : "; this is from what is there now");
    else if (finding->verdict == VERDICT_NOT_TRIED)
        NOTE(finding, "An earlier step or a listener, which a dry run leaves out, may provide what it needs.");
    else if (report->error && excused)
        NOTE(finding, "A dry run leaves out the listeners, and what earlier steps would have done.");
    if (trial && trial->idle_processor)
        NOTE(finding, "%s has effects, so it was not run. These are the items that it would be given.",
             trial->idle_processor);
    if (trial && trial->partitions > 1)
        NOTE(finding, "Partitions read: %u of %u.", trial->partitions_tried, trial->partitions);
}

static const BundleFile *find_script(const Bundle *bundle, const char *ref)
{
    for (size_t i = 0; i < bundle->n_refs; i++)
        for (size_t k = 0; g_str_equal(bundle->refs[i]->ref, ref) && k < bundle->n_files; k++)
            if (g_str_equal(bundle->files[k]->path, bundle->refs[i]->path) &&
                g_str_has_suffix(bundle->files[k]->path, ".lua"))
                return bundle->files[k];
    return NULL;
}

/* Whether a listener that is not built in may have that method. Only a script's text can show that it has not. */
static bool may_define(const Bundle *bundle, const JslArtifact *listener, const char *method)
{
    if (!listener->ref.text)
        return strstr(listener->script.text, method) || strstr(listener->script.text, "require");
    const BundleFile *script = find_script(bundle, listener->ref.text);
    if (!script)
        return !catalog_find(listener->ref.text);
    g_autofree char *text = g_strndup((const char *)script->content.data, script->content.len);
    return !text || strstr(text, method) || strstr(text, "require");
}

/* `method` is the start of the names that count, or "" for any. */
static bool has_own_listeners(const Launch *launch, const GPtrArray *listeners, const char *method)
{
    g_autoptr(Bundle) bundle = message_unpack(&bundle__descriptor, launch->bundle.data, launch->bundle.len);
    FOR_EACH (const JslArtifact, listener, listeners)
        if (may_define(bundle, listener, method))
            return true;
    return false;
}

/* Trying */

/* An executor that crashes or hangs gets a report too. */
static Report *run_trial(const Rehearsal *rehearsal, const JslElement *step, char ***log, GError **error)
{
    g_autoptr(StepInfo) info = message_new(&step_info__descriptor);
    set_string(&info->step_name, step->id);
    info->batch_status = STATUS__STARTED;
    Task task = TASK__INIT;
    task.kind = TASK__KIND__TRY;
    task.element = step->id;
    task.step = info;
    task.step_key = "0";
    task.job_status = STATUS__STARTED;
    task.has_item_limit = true;
    task.item_limit = rehearsal->item_limit;
    PrivateTask trial = {rehearsal->launch, "the step", MOST_SECONDS, rehearsal->interrupts, NULL};
    g_autoptr(GError) cause = NULL;
    Report *report = private_task_run(&trial, task, &cause);
    g_autofree char *printed = trial.log;
    *log = g_strsplit(printed ? printed : "", "\n", -1);
    if (error_is(cause, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
    } else if (!report) {
        report = message_new(&report__descriptor);
        report->error = fault_from_error(cause);
    }
    return report;
}

static void show(Invocation *invocation, const Finding *finding, BatchValue *view)
{
    if (invocation->options.json)
        *view = finding_view(invocation->arena, finding);
    else
        finding_print(finding);
    if (finding->verdict == VERDICT_FAILED) {
        summary_print_fault(stderr, finding->step_name, finding->error);
        invocation->exit_code = EXIT_JOB_FAILED;
    }
    if (!invocation->options.json)
        terminal_put(stdout, "\n");
}

static bool try_step(Rehearsal *rehearsal, const JslElement *step, BatchValue *view, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    Finding finding = {.step_name = step->id,
                       .items = value_list(rehearsal->invocation->arena, 0),
                       .notes = notes,
                       .log = (char *[]){NULL}};
    rehearsal->unseen_effects |= !step->chunk || has_own_listeners(rehearsal->launch, step->listeners, "before");
    g_auto(GStrv) log = NULL;
    g_autoptr(Report) report = NULL;
    if (step->chunk) {
        if (!(report = run_trial(rehearsal, step, &log, error)) || !take_results(rehearsal, report, &finding, error))
            return false;
        finding.log = log;
        judge(rehearsal, report, &finding);
        remember_outputs(rehearsal, step, report);
        rehearsal->unseen_effects |= has_own_listeners(rehearsal->launch, step->listeners, "");
    } else {
        finding.verdict = VERDICT_NOT_TRIED;
        NOTE(&finding, "A dry run leaves out batchlets.");
    }
    show(rehearsal->invocation, &finding, view);
    return true;
}

static void print_end(const Invocation *invocation, const JslJob *job, BatchValue steps)
{
    if (invocation->options.json) {
        BatchValue answer = value_map(invocation->arena, 2);
        value_map_add(&answer, "jobName", value_of_string(job->id));
        value_map_add(&answer, "steps", steps);
        terminal_answer(answer);
    } else {
        terminal_print(stdout, PLAIN, "That was a dry run: no writer was opened, and nothing was recorded.\n");
    }
}

static Launch *prepare(Invocation *invocation, GError **error)
{
    g_autoptr(Launch) launch = job_source_find(invocation, invocation->arguments[0], error);
    Typed typed = invocation->options.typed;
    typed.assignments = invocation->arguments + 1;
    return launch && launch_prepare(launch, &typed, true, error) ? g_steal_pointer(&launch) : NULL;
}

bool command_try(Invocation *invocation, GError **error)
{
    uint64_t limit = USUAL_ITEMS;
    if (!option_number("--limit", invocation->options.limit, 0, MOST_ITEMS, &limit, error))
        return false;
    g_autoptr(Launch) launch = prepare(invocation, error);
    g_autoptr(JslJob) job = launch ? launch_job(launch, error) : NULL;
    if (!job)
        return false;
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(message_free);
    Rehearsal rehearsal = {invocation,      launch,
                           (uint32_t)limit, program_watch_signals(),
                           outputs,         has_own_listeners(launch, job->listeners, "before")};
    g_autoptr(GPtrArray) steps = steps_in_order(job);
    BatchValue views = value_list(invocation->arena, steps->len);
    FOR_EACH (const JslElement, step, steps)
        if (!try_step(&rehearsal, step, &views.as.many.values[step_index], error))
            return false;
    print_end(invocation, job, views);
    return true;
}
