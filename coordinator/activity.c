#include "coordinator/activity.h"

#include "common/collections.h"
#include "common/fault.h"

enum { MOST_SAMPLES = 120, FIRST_INTERVAL = 100, SAVE_INTERVAL = 5000, MOST_REJECTS = 50 };

static Sample *sample_of(const Step *step, Millis time)
{
    Sample *sample = message_new(&sample__descriptor);
    sample->sample_time = time;
    sample->read_count = step->record->info->metrics->read_count;
    sample->write_count = step->record->info->metrics->write_count;
    return sample;
}

static ActivityRecord *activity_of(Step *step)
{
    if (step->record->activity)
        return step->record->activity;
    ActivityRecord *activity = step->record->activity = message_new(&activity_record__descriptor);
    activity->interval = FIRST_INTERVAL;
    APPEND(activity, samples, sample_of(step, step->execution->core->now.wall));
    return activity;
}

/* Samples are running totals, so dropping every other one loses detail, and no item. */
static void thin_out(ActivityRecord *activity)
{
    size_t kept = 0;
    for (size_t i = 0; i < activity->n_samples; i++) {
        if (i % 2 == 0)
            activity->samples[kept++] = activity->samples[i];
        else
            message_free(activity->samples[i]);
    }
    activity->n_samples = kept;
    activity->interval = (activity->samples[kept - 1]->sample_time - activity->samples[0]->sample_time) / (Millis)kept;
}

void activity_sample(Step *step)
{
    Core *core = step->execution->core;
    ActivityRecord *activity = activity_of(step);
    Millis last = activity->samples[activity->n_samples - 1]->sample_time;
    if (core->now.wall - last < activity->interval)
        return;
    if (activity->n_samples == MOST_SAMPLES)
        thin_out(activity);
    APPEND(activity, samples, sample_of(step, core->now.wall));
    /* The record is saved when the step ends in any case. This is for a coordinator that dies before then. */
    if (core->now.wall / SAVE_INTERVAL != last / SAVE_INTERVAL)
        core_save(core, step->record);
}

static bool is_same_reject(const Fault *a, const Fault *b)
{
    return a->line == b->line && g_str_equal(a->message, b->message) && g_strcmp0(a->record, b->record) == 0;
}

void activity_add_reject(Step *step, const Fault *fault)
{
    ActivityRecord *activity = activity_of(step);
    g_autoptr(Fault) reject = fault_as_reject(fault, step->execution->inputs);
    /* After a rollback, or on another worker, an item is skipped a second time. */
    for (size_t i = 0; i < activity->n_rejects; i++)
        if (is_same_reject(activity->rejects[i], reject))
            return;
    faults_push(&activity->rejects, &activity->n_rejects, g_steal_pointer(&reject), MOST_REJECTS);
}

static StepActivity *view_of(const Step *step)
{
    const StepInfo *info = step->record->info;
    const ActivityRecord *activity = step->record->activity;
    StepActivity *view = message_new(&step_activity__descriptor);
    view->step_execution_id = info->step_execution_id;
    view->step_name = g_strdup(info->step_name);
    for (size_t i = 0; i < activity->n_samples; i++)
        APPEND(view, samples, message_copy(activity->samples[i]));
    APPEND(view, samples, sample_of(step, info->end_time ? info->end_time : step->execution->core->now.wall));
    for (size_t i = 0; i < activity->n_rejects; i++)
        APPEND(view, rejects, message_copy(activity->rejects[i]));
    return view;
}

void activity_list(const Execution *execution, Response *response)
{
    FOR_EACH (const Step, step, execution->steps)
        if (step->record->execution_id == execution_id(execution) && step->record->activity)
            APPEND(response, activity, view_of(step));
}
