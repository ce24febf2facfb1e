#include "batchctl/progress.h"

#include <inttypes.h>

#include "batchctl/pace.h"
#include "batchctl/summary.h"
#include "batchctl/table.h"
#include "batchctl/words.h"

enum { TALLEST_FRAME = 30, LONGEST_NAME = 24, NO_PARTITION = -1 };

struct Progress {
    GHashTable *paces;   /* by "STEP/PARTITION" */
    GHashTable *earlier; /* those of the last call; one that is not asked for again is forgotten */
};

/* A step or a partition. */
typedef struct {
    const StepInfo *step;
    const PartitionInfo *partition; /* or NULL */
    PaceSample sample;
    Forecast forecast;
} Row;

typedef struct {
    int bar_width;
    bool rows, rate;
} Layout;

Progress *progress_new(void)
{
    Progress *progress = g_new(Progress, 1);
    progress->paces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    progress->earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return progress;
}

void progress_free(Progress *progress)
{
    g_hash_table_unref(progress->paces);
    g_hash_table_unref(progress->earlier);
    g_free(progress);
}

/* Choosing the rows */

static void add_row(Progress *progress, GArray *rows, const StepInfo *step, const PartitionInfo *partition, Millis now)
{
    Row row = {step, partition, .sample = {now, step->metrics->read_count, step->progress}};
    if (partition)
        row.sample = (PaceSample){now, partition->metrics->read_count, partition->progress};
    char *key = g_strdup_printf("%" PRIu64 "/%d", step->step_execution_id,
                                partition ? (int)partition->partition : NO_PARTITION);
    const Pace *known = g_hash_table_lookup(progress->earlier, key);
    Pace *pace = g_memdup2(known ? known : &(Pace){0}, sizeof *pace);
    g_hash_table_insert(progress->paces, key, pace);
    if (status_is_running(step->batch_status))
        row.forecast = pace_forecast(pace, row.sample);
    g_array_append_val(rows, row);
}

static size_t partitions_to_show(const StepInfo *step)
{
    return status_is_running(step->batch_status) && step->partition_count > 1 ? step->n_partitions : 0;
}

static size_t count_running(const ExecutionInfo *execution)
{
    size_t count = 0;
    for (size_t i = 0; i < execution->n_steps; i++)
        count += status_is_running(execution->steps[i]->batch_status);
    return count;
}

/* How many rows of each kind there is room for. */
typedef struct {
    size_t running, partitions_each, ended;
} Allowance;

static Allowance share_out(const ExecutionInfo *execution, size_t room)
{
    size_t running = count_running(execution), partitioned = 0;
    Allowance allowance = {.running = MIN(running, room)};
    room -= allowance.running;
    for (size_t i = 0; i < execution->n_steps; i++)
        partitioned += partitions_to_show(execution->steps[i]) > 0;
    allowance.partitions_each = room / MAX(partitioned, 1);
    for (size_t i = 0; i < execution->n_steps; i++)
        room -= MIN(partitions_to_show(execution->steps[i]), allowance.partitions_each);
    allowance.ended = room;
    return allowance;
}

static GArray *choose_rows(Progress *progress, const ExecutionInfo *execution, Allowance allowance, Millis now)
{
    GHashTable *spare = progress->earlier;
    g_hash_table_remove_all(spare);
    *progress = (Progress){.paces = spare, .earlier = progress->paces};

    GArray *rows = g_array_new(false, false, sizeof(Row));
    size_t ended_to_come = execution->n_steps - count_running(execution), running_so_far = 0;
    for (size_t i = 0; i < execution->n_steps; i++) {
        const StepInfo *step = execution->steps[i];
        if (status_is_running(step->batch_status) ? ++running_so_far > allowance.running
                                                  : ended_to_come-- > allowance.ended)
            continue;
        add_row(progress, rows, step, NULL, now);
        for (size_t n = 0; n < MIN(partitions_to_show(step), allowance.partitions_each); n++)
            add_row(progress, rows, step, step->partitions[n], now);
    }
    return rows;
}

/* Drawing them */

static char *with_unit(char *taken, const char *unit)
{
    g_autofree char *figure = taken;
    return g_strconcat(figure, unit, NULL);
}

static char *name_of(const Row *row)
{
    if (row->partition)
        return g_strdup_printf("  #%u", row->partition->partition);
    g_autofree char *name = terminal_escape(row->step->step_name);
    return terminal_cut(name, LONGEST_NAME);
}

static char *bar_of(double share, int width)
{
    GString *bar = g_string_new(NULL);
    for (int i = 0; share > 0 && i < width; i++)
        g_string_append(bar, i < (int)(share * width) ? "█" : "░");
    return g_string_free(bar, false);
}

/* The time left, or else that which a step has taken. */
static char *time_of(const Row *row)
{
    if (row->forecast.left)
        return with_unit(words_for_duration(row->forecast.left), " left");
    return row->partition ? NULL : words_for_span(row->step->start_time, row->step->end_time);
}

static char *remark_on(const Row *row)
{
    const StepInfo *step = row->step;
    if (row->partition)
        return g_strdup(row->partition->worker);
    if (row->step->batch_status > STATUS__STARTED)
        return g_strdup(status_name(row->step->batch_status));
    if (step->partition_count > 1)
        return g_strdup_printf("%u/%u partitions", step->partitions_completed, step->partition_count);
    return NULL;
}

static Table *table_of(const GArray *rows, Layout layout)
{
    Table *table = table_new("~||>|>|>|>|");
    for (const Row *row = (Row *)rows->data; row < (Row *)rows->data + rows->len; row++) {
        uint64_t count = row->sample.rows;
        double share = MIN(row->sample.share, 1), rate = row->forecast.rows_per_second;
        table_take(table, name_of(row));
        table_take_styled(table, bar_of(share, layout.bar_width),
                          status_is_running(row->step->batch_status) ? CYAN : status_style(row->step->batch_status));
        table_take(table, share > 0 ? g_strdup_printf("%3d%%", (int)(share * 100)) : NULL);
        table_take(table,
                   layout.rows && count ? with_unit(words_for_count(count), count == 1 ? " row" : " rows") : NULL);
        table_take(table, layout.rate && rate > 0 ? with_unit(words_for_rate(rate), "/s") : NULL);
        table_take(table, time_of(row));
        table_take_styled(table, remark_on(row), status_style(row->step->batch_status));
    }
    return table;
}

static char *fullest_text(const GArray *rows, size_t width)
{
    static const Layout layouts[] = {
        {20, true, true}, {10, true, true}, {0, true, true}, {0, false, true}, {0, false, false}};
    for (const Layout *layout = layouts;; layout++) {
        g_autoptr(Table) table = table_of(rows, *layout);
        if (table_width(table) <= width || !layout->rate)
            return table_text(table, stderr, width);
    }
}

static char *heading_of(const ExecutionInfo *execution, size_t width)
{
    g_autofree char *headline = summary_headline(execution, stderr);
    GString *text = g_string_append_c(g_string_new(headline), '\n');
    g_autofree char *wait = summary_wait(execution);
    if (wait) {
        words_wrap(text, wait, width);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

char *progress_frame(Progress *progress, const ExecutionInfo *execution, Millis now, TerminalSize size)
{
    /* The last column stays empty, since terminals differ in what they do when it is written. */
    size_t width = size.columns - 1, height = CLAMP(size.rows - 1, 1, TALLEST_FRAME), room = height;
    g_autofree char *heading = height == 1 && count_running(execution) ? g_strdup("") : heading_of(execution, width);
    for (const char *at = heading; *at; at++)
        room -= room && *at == '\n';
    g_autoptr(GArray) rows = choose_rows(progress, execution, share_out(execution, room), now);
    g_autofree char *body = fullest_text(rows, width);

    g_autofree char *whole = g_strchomp(g_strconcat(heading, body, NULL));
    g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
    GString *frame = g_string_new(NULL);
    for (size_t i = 0; lines[i] && i < height; i++) {
        g_autofree char *line = terminal_cut(lines[i], width);
        g_string_append_printf(frame, "%s%s", i ? "\n" : "", line);
    }
    return g_string_free(frame, false);
}

char *progress_lines(Progress *progress, const ExecutionInfo *execution, Millis now)
{
    g_autoptr(GArray) rows = choose_rows(progress, execution, (Allowance){.running = SIZE_MAX}, now);
    g_autoptr(Table) table = table_of(rows, (Layout){0, true, true});
    return table_text(table, stdout, SIZE_MAX);
}
