/* The parts of batchctl that need no coordinator. */
#include "batchctl/progress.h"
#include "batchctl/terminal.h"
#include "batchctl/words.h"

static const struct EscapeCase {
    const char *path, *text, *shown;
    size_t width;
} escape_cases[] = {
    {"/escape/plain-text-stays", "Zoë", "Zoë", 3},
    {"/escape/wide-characters", "給与", "給与", 4},
    {"/escape/combining-mark", "e\xcc\x81", "e\xcc\x81", 1},
    {"/escape/escape-sequence", "\033[2J", "\\u001b[2J", 9},
    {"/escape/line-breaks", "a\r\n\tb", "a\\r\\n\\tb", 8},
    {"/escape/eight-bit-control", "\xc2\x9b", "\\u009b", 6},
    {"/escape/line-separator", "\xe2\x80\xa8", "\\u2028", 6},
    {"/escape/stray-bytes", "\x9b\xff", "\\x9b\\xff", 8},
    {"/escape/cut-character", "a\xe2\x82", "a\\xe2\\x82", 9},
};

static void check_escape(const void *row)
{
    const struct EscapeCase *c = row;
    g_autofree char *shown = terminal_escape(c->text);
    g_assert_cmpstr(shown, ==, c->shown);
    g_assert_cmpuint(terminal_width(shown), ==, c->width);
}

static const struct NumberCase {
    const char *path;
    int64_t number;
    const char *count, *rate, *duration;
} number_cases[] = {
    {"/words/zero", 0, "0", "0.0", "0ms"},
    {"/words/hundreds", 999, "999", "999", "999ms"},
    {"/words/thousands", 59999, "59,999", "60.0k", "59.9s"},
    {"/words/nearly-a-million", 999999, "999,999", "1.0M", "16m39s"},
    {"/words/millions", 7500000, "7,500,000", "7.5M", "2h05m"},
};

static void check_number(const void *row)
{
    const struct NumberCase *c = row;
    g_autofree char *count = words_for_count((uint64_t)c->number);
    g_autofree char *rate = words_for_rate((double)c->number);
    g_autofree char *duration = words_for_duration(c->number);
    g_assert_cmpstr(count, ==, c->count);
    g_assert_cmpstr(rate, ==, c->rate);
    g_assert_cmpstr(duration, ==, c->duration);
}

static StepInfo *add_step(ExecutionInfo *execution, const char *name, Status status, uint32_t partitions)
{
    StepInfo *step = message_new(&step_info__descriptor);
    APPEND(execution, steps, step);
    step->step_execution_id = execution->n_steps;
    step->step_name = g_strdup(name);
    step->batch_status = status;
    step->partition_count = partitions;
    return step;
}

static ExecutionInfo *new_execution(void)
{
    ExecutionInfo *execution = message_new(&execution_info__descriptor);
    execution->job_name = g_strdup("payroll");
    execution->batch_status = STATUS__STARTED;
    return execution;
}

static void progress_follows_recent_speed(void)
{
    static const struct {
        Millis time;
        uint64_t rows;
        double share;
        const char *line;
    } moments[] = {
        {0, 1000, 0, "pay  1,000 rows  0/4 partitions\n"},
        {1000, 3000, 0.25, "pay   25%  3,000 rows  2.0k/s  3.0s left  0/4 partitions\n"},
        {5000, 11000, 0.5, "pay   50%  11,000 rows  2.0k/s  5.0s left  0/4 partitions\n"},
        {10000, 11500, 0.625, "pay   62%  11,500 rows  100/s  15.0s left  0/4 partitions\n"},
        {11000, 9000, 0.5, "pay   50%  9,000 rows  0/4 partitions\n"},
    };
    g_autoptr(ExecutionInfo) execution = new_execution();
    StepInfo *step = add_step(execution, "pay", STATUS__STARTED, 4);
    g_autoptr(Progress) progress = progress_new();
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++) {
        step->metrics->read_count = moments[i].rows;
        step->progress = moments[i].share;
        g_autofree char *line = progress_lines(progress, execution, moments[i].time);
        g_assert_cmpstr(line, ==, moments[i].line);
    }
}

static void progress_fits_any_terminal(void)
{
    static const size_t lengths[] = {1, 2, 3, 5, 24, 41, 80, 200};
    g_autoptr(ExecutionInfo) execution = new_execution();
    for (int i = 0; i < 50; i++)
        add_step(execution, "earlier", STATUS__COMPLETED, 0);
    StepInfo *step = add_step(execution, "給与計算と源泉徴収と年末調整と賞与", STATUS__STARTED, 5000);
    for (uint32_t i = 0; i < step->partition_count; i++) {
        APPEND(step, partitions, message_new(&partition_info__descriptor));
        step->partitions[i]->partition = i;
        step->partitions[i]->progress = 0.5;
    }
    g_autoptr(Progress) progress = progress_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lengths) * G_N_ELEMENTS(lengths); i++) {
        TerminalSize size = {lengths[i / G_N_ELEMENTS(lengths)], lengths[i % G_N_ELEMENTS(lengths)]};
        g_autofree char *frame = progress_frame(progress, execution, 0, size);
        g_auto(GStrv) lines = g_strsplit(frame, "\n", -1);
        g_assert_cmpuint(g_strv_length(lines), <=, size.rows);
        for (char **line = lines; *line; line++)
            g_assert_cmpuint(terminal_width(*line), <, size.columns);
        g_assert_true(size.columns < 5 || strstr(frame, "給"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(escape_cases); i++)
        g_test_add_data_func(escape_cases[i].path, &escape_cases[i], check_escape);
    for (size_t i = 0; i < G_N_ELEMENTS(number_cases); i++)
        g_test_add_data_func(number_cases[i].path, &number_cases[i], check_number);
    g_test_add_func("/progress/follows-recent-speed", progress_follows_recent_speed);
    g_test_add_func("/progress/fits-any-terminal", progress_fits_any_terminal);
    return g_test_run();
}
