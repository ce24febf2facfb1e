#include "coordinator/activity.h"

static const struct Case {
    const char *path;
    Millis between_reports, length;
    size_t fewest_samples;
} cases[] = {
    {"/activity/a-short-step-keeps-each-report", 100, 3000, 30},
    {"/activity/many-reports-at-once-are-one-sample", 1, 3000, 30},
    {"/activity/a-whole-night-stays-bounded-and-even", 250, (Millis)12 * 3600 * 1000, 60},
    {"/activity/rare-reports-stay-bounded-and-even", 60000, (Millis)72 * 3600 * 1000, 60},
};

static void check_samples(const StepActivity *activity, const struct Case *c)
{
    g_assert_cmpuint(activity->n_samples, >=, c->fewest_samples);
    g_assert_cmpuint(activity->n_samples, <=, 121);
    g_assert_cmpint(activity->samples[0]->sample_time, ==, 0);
    g_assert_cmpint(activity->samples[activity->n_samples - 1]->sample_time, ==, c->length);
    for (size_t i = 1; i < activity->n_samples; i++) {
        const Sample *sample = activity->samples[i];
        g_assert_cmpuint(sample->write_count, ==, sample->sample_time);
        g_assert_cmpint(sample->sample_time - activity->samples[i - 1]->sample_time, <=, c->length / 25);
    }
}

/* The step writes one item each millisecond. */
static void check(const void *row)
{
    const struct Case *c = row;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autoptr(GHashTable) changed_set = g_hash_table_new(NULL, NULL);
    Core core = {.changed = changed, .changed_set = changed_set};
    g_autoptr(Execution) execution = execution_new(&core);
    execution->record = message_new(&execution_record__descriptor);
    StepRecord *record = message_new(&step_record__descriptor);
    set_string(&record->info->step_name, "step");
    Step *step = execution_add_step(execution, record);
    for (Millis now = 0; now <= c->length; now += c->between_reports) {
        core.now.wall = now;
        record->info->metrics->write_count = (uint64_t)now;
        activity_sample(step);
    }
    g_autoptr(Response) response = message_new(&response__descriptor);
    activity_list(execution, response);
    check_samples(response->activity[0], c);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    return g_test_run();
}
