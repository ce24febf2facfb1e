/* Any file, divided any way, stopped anywhere and mended, gives the rows of the file as it is in the end. */
#include "common/limits.h"
#include "tests/unit/csv_fixture.h"
#include "worker/artifacts/file/input.h"

#define PROPERTIES "columns=n:int, t&comment=#"

enum { MOST_PARTS = 12 };

/* A partitioned step over in.csv. */
typedef struct {
    const char *properties;
    Arena arena;
    BatchSplit split;
    BatchValue stored[MOST_PARTS]; /* the true positions, which may be ahead of those in the shares */
    GString *output[MOST_PARTS];
} Step;

static void step_clear(Step *step)
{
    arena_clear(&step->arena);
    for (size_t i = 0; i < MOST_PARTS; i++)
        if (step->output[i])
            g_string_free(step->output[i], TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

static bool step_split(Step *step, GError **error)
{
    g_autoptr(Table) table = table_new(step->properties, NULL);
    return table_split(table, &step->split, &step->arena, error);
}

/* Commits each row, up to a bad one or the limit. Those after the first `reported` reach only the database. */
static bool run_part(Step *step, size_t index, int limit, int reported, GError **error)
{
    BatchShare *share = &step->split.shares[index];
    g_autoptr(Table) table = table_new(step->properties, NULL);
    if (!step->output[index])
        step->output[index] = g_string_new(NULL);
    if (!share->completed && !table_open(table, &share->range, &step->stored[index], error))
        return false;
    for (int count = 0; count < limit && !share->completed; count++) {
        g_autoptr(GString) row = g_string_new(NULL);
        BatchRead result = append_row(table, row);
        if (result == BATCH_READ_BAD || result == BATCH_READ_FAILED)
            break;
        g_string_append(step->output[index], row->str);
        step->stored[index] = table_position(table, &step->arena);
        share->completed = result == BATCH_READ_END;
        if (count < reported || share->completed)
            share->position = step->stored[index];
    }
    return true;
}

/* NULL if a part refuses to resume. */
static char *finish_step(Step *step, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < step->split.count; i++) {
        if (!run_part(step, i, INT_MAX, INT_MAX, error))
            return NULL;
        g_string_append(all, step->output[i]->str);
    }
    return g_strdup(all->str);
}

/* Ids come from `variety` values, so a small one makes rows that repeat. */
static char *random_row(GRand *random, int variety, const char *line_end)
{
    static const char *const texts[] = {"x",   "3\" bolt",      "\"a\n7,b\n\"", " \"\"\"\r\n\"",
                                        "Zoë", "x\n#a, \"note", "x\n",          "\"a,\"\"b\""};
    int id = g_rand_int_range(random, 0, variety);
    return g_strdup_printf("%d,%s%s", id, texts[id % G_N_ELEMENTS(texts)], line_end);
}

static GPtrArray *random_rows(GRand *random, int count, int variety)
{
    const char *line_end = g_rand_boolean(random) ? "\n" : "\r\n";
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++)
        g_ptr_array_add(rows, random_row(random, variety, line_end));
    return rows;
}

static void write_rows(const GPtrArray *rows, bool last_line_end, const char *encoding)
{
    g_autoptr(GString) file = g_string_new("n,t\n");
    for (size_t i = 0; i < rows->len; i++)
        g_string_append(file, rows->pdata[i]);
    while (!last_line_end && is_line_end(file->str[file->len - 1]))
        g_string_truncate(file, file->len - 1);
    size_t size;
    g_autofree char *stored = g_convert(file->str, (gssize)file->len, encoding, "UTF-8", NULL, &size, NULL);
    write_input(stored, (gssize)size);
}

static void check_parts_add_up(Step *step)
{
    g_assert_true(step_split(step, NULL));
    g_assert_cmpuint(step->split.count, ==, step->split.wanted);
    g_autofree char *found = finish_step(step, NULL), *wanted = read_whole(step->properties);
    g_assert_cmpstr(found, ==, wanted);
}

static void test_parts_add_up(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int i = 0; i < 300; i++) {
        g_autoptr(GPtrArray) rows = random_rows(random, g_rand_int_range(random, 0, i % 50 ? 60 : 20000), 1000);
        write_rows(rows, g_rand_boolean(random), "UTF-8");
        g_auto(Step) step = {.properties = PROPERTIES, .split.wanted = g_rand_int_range(random, 1, MOST_PARTS)};
        check_parts_add_up(&step);
    }
}

static void test_other_encodings(void)
{
    static const struct {
        const char *encoding;
        bool divided;
    } cases[] = {{"cp1252", true}, {"UTF-16", true}, {"UTF-7", false}, {"GB18030", false}};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GPtrArray) rows = random_rows(random, 50000, 1000000);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_rows(rows, true, cases[i].encoding);
        g_autofree char *properties = g_strconcat(PROPERTIES "&encoding=", cases[i].encoding, NULL);
        g_auto(Step) step = {.properties = properties, .split.wanted = 5};
        check_parts_add_up(&step);
        g_assert_cmpint(step.output[4]->len > 0, ==, cases[i].divided);
    }
}

static void test_count_follows_size_and_slots(void)
{
    static const size_t cases[][3] = {{1000, 8, 1}, {13000, 8, 3}, {MEBIBYTE, 2, 64}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *file = g_strnfill(cases[i][0], '\n');
        file[0] = 'n';
        write_input(file, -1);
        g_auto(Step) step = {.properties = "", .split.slots = cases[i][1]};
        g_assert_true(step_split(&step, NULL));
        g_assert_cmpuint(step.split.count, ==, cases[i][2]);
    }
}

static void test_a_range_knows_its_file(void)
{
    write_input("n,t\n1,a\n2,b\n", -1);
    g_auto(Step) step = {.properties = PROPERTIES, .split.wanted = 2};
    g_assert_true(step_split(&step, NULL));
    write_input("n,t\n1,aaa\n2,\n", -1);
    g_autoptr(GError) error = NULL;
    g_assert_false(run_part(&step, 1, INT_MAX, INT_MAX, &error));
    g_assert_nonnull(strstr(error->message, "\"in.csv\" is not the file that was divided"));
}

/* Rows that were committed keep the line numbers that they had then. */
static char *without_lines(const char *rows)
{
    g_autoptr(GRegex) numbers = g_regex_new("^[0-9]+:", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(numbers, rows, -1, 0, "", 0, NULL);
}

static void set_row(GPtrArray *rows, size_t index, char *row)
{
    g_free(rows->pdata[index]);
    rows->pdata[index] = row;
}

/* Longer, shorter, deleted, split in two, or now and then a great many rows. */
static char *random_mend(GRand *random, int variety)
{
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, g_rand_int_range(random, 0, 40) ? 3 : 900); left > 0; left--) {
        g_autofree char *row = random_row(random, variety, "\n");
        g_string_append(text, row);
    }
    return g_string_free(text, FALSE);
}

static const struct Mend {
    const char *path;
    int variety;
    bool unreported; /* some commits reach only the database */
    bool vandal;     /* any row may change too */
    int resuming;    /* at least, in percent; the others are refused */
} trials[] = {
    {"/csv-split/mended-rows-resume", 100000000, false, false, 100},
    /* A part that holds only a comment can be taken for its twin, and so cut short a part that has gone further. */
    {"/csv-split/mended-rows-resume-from-the-database", 100000000, true, false, 99},
    {"/csv-split/repeated-rows-resume", 2, false, false, 100},
    {"/csv-split/other-changes-never-mislead", 100000000, true, true, 25},
    {"/csv-split/other-changes-among-repeats-never-mislead", 3, true, true, 25},
};

/* Returns whether the step resumed. */
static bool fail_mend_and_resume(const struct Mend *trial, GRand *random)
{
    static const char bad[] = "seven,eight\n";
    g_autoptr(GPtrArray) rows = random_rows(random, g_rand_int_range(random, 1, 50), trial->variety);
    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--)
        set_row(rows, g_rand_int_range(random, 0, (int)rows->len), g_strdup(bad));
    bool last_line_end = g_rand_boolean(random);
    write_rows(rows, last_line_end, "UTF-8");
    g_auto(Step) step = {.properties = PROPERTIES, .split.wanted = g_rand_int_range(random, 1, MOST_PARTS)};
    g_assert_true(step_split(&step, NULL));
    for (size_t i = 0; i < step.split.count; i++)
        g_assert_true(run_part(&step, i, g_rand_boolean(random) ? INT_MAX : g_rand_int_range(random, 0, 4),
                               trial->unreported ? g_rand_int_range(random, 0, 3) : INT_MAX, NULL));

    last_line_end |= g_rand_boolean(random) || g_str_equal(rows->pdata[rows->len - 1], bad);
    for (size_t i = 0; i < rows->len; i++)
        if (g_str_equal(rows->pdata[i], bad) || (trial->vandal && g_rand_int_range(random, 0, 30) == 0))
            set_row(rows, i, random_mend(random, trial->variety));
    write_rows(rows, last_line_end, "UTF-8");
    g_autoptr(GError) error = NULL;
    g_autofree char *output = step_split(&step, &error) ? finish_step(&step, &error) : NULL;
    if (error && trial->resuming < 100) {
        g_assert_nonnull(strstr(error->message, "\"in.csv\" has changed"));
        return false;
    }
    g_assert_no_error(error);
    g_autofree char *whole = read_whole(PROPERTIES), *found = without_lines(output), *wanted = without_lines(whole);
    g_assert_cmpstr(found, ==, wanted);
    return true;
}

static void check_trial(const void *row)
{
    const struct Mend *trial = row;
    int rounds = g_test_thorough() ? 5000 : 400, resumed = 0;
    for (int seed = 0; seed < rounds; seed++) {
        g_test_message("seed %d", seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        resumed += fail_mend_and_resume(trial, random);
    }
    g_test_message("%d of %d resumed", resumed, rounds);
    g_assert_cmpint(resumed * 100 / rounds, >=, trial->resuming);
}

static void test_lines_count_in_the_mended_file(void)
{
    write_input("n,t\nx,aaaa\n2,bbbb\n3,cccc\n4,dddd\n", -1);
    g_auto(Step) step = {.properties = PROPERTIES, .split.wanted = 2};
    g_assert_true(step_split(&step, NULL) && run_part(&step, 0, 9, 9, NULL) && run_part(&step, 1, 1, 1, NULL));
    write_input("n,t\n0,a\n1,\"a\na\"\n2,bbbb\n3,cccc\n4,dddd\n", -1);
    g_assert_true(step_split(&step, NULL));
    g_autofree char *found = finish_step(&step, NULL);
    g_assert_cmpstr(found, ==, "2:0|a\n3:1|a\na\n5:2|bbbb\n4:3|cccc\n7:4|dddd\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv-split/parts-add-up", test_parts_add_up);
    g_test_add_func("/csv-split/other-encodings", test_other_encodings);
    g_test_add_func("/csv-split/count-follows-size-and-slots", test_count_follows_size_and_slots);
    g_test_add_func("/csv-split/a-range-knows-its-file", test_a_range_knows_its_file);
    g_test_add_func("/csv-split/lines-count-in-the-mended-file", test_lines_count_in_the_mended_file);
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
        g_test_add_data_func(trials[i].path, &trials[i], check_trial);
    return run_in_scratch_folder();
}
