#include "coordinator/recomputation.h"

#include "common/value.h"
#include "common/value_text.h"
#include "coordinator/job_log.h"
#include "coordinator/partition.h"
#include "coordinator/phases.h"
#include "coordinator/step.h"

enum { MOST_RECOMPUTATIONS = 2 };

/* Counts are of one execution, so those of a step that has resumed do not stand for its output. */
static char *describe_result(const Step *step)
{
    g_auto(Arena) arena = {0};
    GString *result = g_string_new(NULL);
    Binary packed = {0};
    BatchValue totals = {0};
    if (partitions_add_up(step, &arena, &packed) && value_unpack(&arena, packed, &totals, NULL))
        value_append_text(result, &totals);
    const Metrics *metrics = step->record->info->metrics;
    if (!step->earlier || step->earlier->record->generation != step->record->generation)
        g_string_append_printf(result, " " ID " " ID " " ID, metrics->read_count, metrics->write_count,
                               metrics->filter_count);
    return g_string_free(result, false);
}

bool recomputation_start(Step *step, const Report *report)
{
    StepRecord *record = step->record;
    if (!report->n_damaged || record->recomputations >= MOST_RECOMPUTATIONS || step_is_stopping(step))
        return false;
    for (size_t i = 0; i < report->n_damaged; i++)
        if (report->damaged[i] >= step->partitions->len ||
            !partition_can_recompute(step->partitions->pdata[report->damaged[i]]))
            return false;
    execution_log(step->execution, step, "computing %zu partitions again, because %s", report->n_damaged,
                  report->error->message);
    /* A whole step calls its listeners again as it runs. */
    if (step->element->partition && step->element->listeners->len) {
        g_free(record->reviewed);
        record->reviewed = describe_result(step);
    }
    for (size_t i = 0; i < report->n_damaged; i++)
        partition_reset(step->partitions->pdata[report->damaged[i]]);
    record->recomputations++;
    record->phase = PHASE(RUN);
    step->running = false;
    return true;
}

bool recomputation_changed_result(const Step *step)
{
    g_autofree char *result = step->record->reviewed ? describe_result(step) : NULL;
    return g_strcmp0(result, step->record->reviewed) != 0;
}
