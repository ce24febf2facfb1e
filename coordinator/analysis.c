#include "coordinator/analysis.h"

#include "common/collections.h"
#include "coordinator/capacity.h"
#include "coordinator/step.h"
#include "coordinator/step_task.h"

enum { MOST_NOTES_IN_A_TASK = 4096 };

static bool is_open(const Step *step)
{
    const JslPartition *partition = step->element->partition;
    return partition && partition->analyzer && !step->record->analyzed && !step->record->recomputations;
}

void analysis_add(Step *step, Note *const *notes, size_t count)
{
    if (!count || !is_open(step))
        return;
    NoteRecord *record = message_new(&note_record__descriptor);
    record->execution_id = step->record->execution_id;
    record->step_execution_id = step->record->info->step_execution_id;
    record->first = step->analysis.notes->len;
    for (size_t i = 0; i < count; i++)
        APPEND(record, notes, message_copy(notes[i]));
    step_add_notes(step, record);
    core_save(step->execution->core, record);
    step_poke(step);
}

/* None of it may be dropped, or a restart would give the analyzer too little. So it is the partitions that end. */
void analysis_check_size(Step *step)
{
    if (step->record->forced || (step->analysis.notes->len <= MAX_NOTES && step->analysis.size <= MAX_NOTES_SIZE))
        return;
    g_autoptr(Fault) fault =
        fault_new("batch.limit",
                  "what the collectors gave exceeds the limit of %zu MiB or %d calls for a step\nhint: Collect less, "
                  "or raise item-count. Then restart with --rerun-step %s.",
                  MAX_NOTES_SIZE / MEBIBYTE, MAX_NOTES, step->record->info->step_name);
    step_stop(step, true, fault);
}

void analysis_note_gap(Step *step, uint32_t partition)
{
    if (!is_open(step))
        return;
    g_autoptr(Fault) fault = fault_new(
        "batch.damaged",
        "Redis has lost some of what partition %u collected, so the analyzer's result is incomplete\n"
        "hint: No row is lost or repeated. A restart finishes the step, and its analyzer goes without that data.",
        partition);
    step_fail(step, fault);
}

void analysis_carry_over(Step *step, const Step *earlier)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    /* A partition that runs again will say itself how it ends. */
    FOR_EACH (Note, note, earlier->analysis.notes)
        if (!note->batch_status || g_str_equal(note->batch_status, status_name(STATUS__COMPLETED)))
            g_ptr_array_add(kept, note);
    analysis_add(step, (Note **)kept->pdata, kept->len);
}

static void describe(Work *work, Task *task, Arena *arena)
{
    Step *step = work->owner;
    Analysis *analysis = &step->analysis;
    step_describe(step, task);
    if (analysis->scopes)
        task->scopes = analysis->scopes;
    task->first_note = analysis->done;
    task->notes = (Note **)analysis->notes->pdata + analysis->done;
    size_t most = MIN(analysis->notes->len - analysis->done, MOST_NOTES_IN_A_TASK);
    for (size_t size = 0; task->n_notes < most && size < MAX_CHECKPOINT_SIZE;)
        size += task->notes[task->n_notes++]->data.len;
    analysis->sent = analysis->done + task->n_notes;
}

static void end(Work *work, Report *report)
{
    Step *step = work->owner;
    Analysis *analysis = &step->analysis;
    step_poke(step);
    if (report->state == REPORT__STATE__LOST) {
        analysis->done = 0;
        g_clear_pointer(&analysis->scopes, message_free);
        g_clear_pointer(&analysis->error, message_free);
        if (work_retry(work, &step->execution->resident_lane))
            return;
    }
    if (!analysis->error)
        analysis->error = g_steal_pointer(&report->error);
    analysis->given_up = !report->scopes;
    analysis->done = analysis->sent;
    message_replace((void **)&analysis->scopes, g_steal_pointer(&report->scopes));
}

static bool has_more(const Step *step)
{
    const Analysis *analysis = &step->analysis;
    return !analysis->given_up && !step->record->forced && analysis->done < analysis->notes->len;
}

void analysis_proceed(Step *step)
{
    static const WorkType type = {.describe = describe, .end = end};
    Work *work = &step->analysis.work;
    StepRecord__Phase phase = step->record->phase;
    if (work->lane || !has_more(step) || phase < STEP_RECORD__PHASE__RUN || phase > STEP_RECORD__PHASE__ANALYZE)
        return;
    work->type = &type;
    work_submit(work, &step->execution->resident_lane, TASK__KIND__ANALYZE);
}

bool analysis_finish(Step *step)
{
    Analysis *analysis = &step->analysis;
    analysis_proceed(step);
    if (analysis->work.lane)
        return false;
    if (analysis->error)
        step_fail(step, analysis->error);
    if (analysis->given_up || analysis->done < analysis->notes->len)
        return true;

    if (analysis->scopes)
        message_replace((void **)&step->record->scopes, g_steal_pointer(&analysis->scopes));
    step->record->analyzed = true;
    g_ptr_array_set_size(analysis->notes, 0);
    analysis->done = analysis->size = 0;
    FOR_EACH (NoteRecord, record, analysis->records) {
        CLEAR_MESSAGES(record, notes);
        core_save(step->execution->core, record);
    }
    return true;
}

void analysis_give_up(Step *step)
{
    work_stop(&step->analysis.work, true);
}
