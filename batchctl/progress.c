#include "batchctl/progress.h"

#include "batchctl/words.h"

enum { SPEED_WINDOW = 5000, SHORTEST_MEASURE = 300, LONGEST_FORECAST = 500 * 3600 * 1000 };

static void add_part(GString *line, const char *before, char *taken, const char *after)
{
    g_string_append_printf(line, "  %s%s%s", before, taken, after);
    g_free(taken);
}

static void remember(Progress *progress, const StepInfo *step, ProgressSample sample)
{
    /* Counts go back when a lost partition resumes from its checkpoint. */
    if (progress->step_execution_id != step->step_execution_id || sample.rows < progress->newer.rows)
        *progress = (Progress){step->step_execution_id, sample, sample};
    if (sample.time - progress->newer.time >= SPEED_WINDOW) {
        progress->older = progress->newer;
        progress->newer = sample;
    }
}

static void add_figures(GString *line, ProgressSample then, ProgressSample now)
{
    double elapsed = (double)(now.time - then.time);
    bool measured = elapsed >= SHORTEST_MEASURE;
    if (now.rows)
        add_part(line, "", words_for_count(now.rows), now.rows == 1 ? " row" : " rows");
    if (measured && now.rows > then.rows)
        add_part(line, "", words_for_rate((double)(now.rows - then.rows) * 1000 / elapsed), "/s");
    if (now.share > 0)
        g_string_append_printf(line, "  %d%%", (int)(MIN(now.share, 1) * 100));
    if (measured && now.share > then.share && now.share < 1) {
        double left = (1 - now.share) * elapsed / (now.share - then.share);
        if (left < (double)LONGEST_FORECAST)
            add_part(line, "", words_for_duration((Millis)left), " left");
    }
}

static void add_step(GString *line, Progress *progress, const StepInfo *step, Millis now)
{
    ProgressSample sample = {now, step->metrics->read_count, step->progress};
    remember(progress, step, sample);
    g_string_append_printf(line, "  %s", step->step_name);
    add_figures(line, progress->older, sample);
    if (step->partition_count)
        g_string_append_printf(line, "  %u/%u partitions", step->partitions_completed, step->partition_count);
    if (step->waiting_for)
        g_string_append_printf(line, "  waiting for %s", step->waiting_for);
    else if (!sample.rows && step->start_time)
        add_part(line, "", words_for_span(step->start_time, 0), "");
}

char *progress_line(Progress *progress, const ExecutionInfo *execution, Millis now)
{
    GString *line = g_string_new(execution->job_name);
    if (execution->batch_status != STATUS__STARTED)
        g_string_append_printf(line, "  %s", status_name(execution->batch_status));
    size_t running = 0;
    for (size_t i = 0; i < execution->n_steps; i++)
        if (status_is_running(execution->steps[i]->batch_status) && running++ == 0)
            add_step(line, progress, execution->steps[i], now);
    if (running > 1)
        g_string_append_printf(line, "  (+%zu more)", running - 1);
    return g_string_free(line, false);
}
