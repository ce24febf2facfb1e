/* Any files, plain or compressed, divided any way, stopped anywhere and changed, give the rows of one run over the
 * files as they are in the end; or else the restart is refused. */
#include <zlib.h>
#include <zstd.h>

#include "tests/unit/csv_fixture.h"

enum { MOST_FILES = 8, MOST_PARTS = 7 };

static const char *const names[MOST_FILES] = {"a.in", "b.in.gz", "bb.in",   "c.in.zst",
                                              "d.in", "e.in",    "e.in.GZ", "f.in"};

/* As one member or frame. */
static void append_packed(GString *file, const char *name, const char *text, size_t size)
{
    size_t room = size + size / 8 + 100;
    g_autofree char *packed = g_malloc(room);
    if (g_str_has_suffix(name, ".zst")) {
        ZSTD_CCtx *zstd = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
        g_string_append_len(file, packed, (gssize)ZSTD_compress2(zstd, packed, room, text, size));
        ZSTD_freeCCtx(zstd);
        return;
    }
    z_stream gzip = {.next_in = (Bytef *)text, .avail_in = size, .next_out = (Bytef *)packed, .avail_out = room};
    deflateInit2(&gzip, 1, Z_DEFLATED, MAX_WBITS + 16, 1, Z_DEFAULT_STRATEGY);
    g_assert_cmpint(deflate(&gzip, Z_FINISH), ==, Z_STREAM_END);
    g_string_append_len(file, packed, (gssize)gzip.total_out);
    deflateEnd(&gzip);
}

static void write_as_named(const char *name, const GString *text)
{
    g_autoptr(GString) file = g_string_new(NULL);
    size_t half = text->len / 2;
    if (g_str_has_suffix(name, ".in")) {
        g_string_append(file, text->str);
    } else {
        append_packed(file, name, text->str, half);
        append_packed(file, name, text->str + half, text->len - half);
    }
    write_version(name, file->str, (gssize)file->len);
}

static void remove_files(void)
{
    for (size_t i = 0; i < MOST_FILES; i++)
        g_remove(names[i]);
}

/* Keys go on from file to file, so that groups span them. One row in twenty has an x for its number. */
static GString *invent_file(int *key)
{
    static const char *const tops[] = {"k,n\n", "\xef\xbb\xbfk,n\r\n", "title\nK,N,\n"};
    GString *text = g_string_new(tops[g_random_int_range(0, G_N_ELEMENTS(tops))]);
    for (int rows = g_random_int_range(-3, 14); rows > 0; rows--) {
        *key += g_random_int_range(0, 3) == 0;
        if (g_random_int_range(0, 20) == 0)
            g_string_append_printf(text, "%d,x\n", *key);
        else
            g_string_append_printf(text, "%d,%d\n%s", *key, g_random_int_range(0, 9999), rows % 5 ? "" : "\n");
    }
    return g_string_append(text, "the end\n");
}

typedef struct {
    char *properties;
    Arena arena;
    BatchSplit split;
    GString *output[MOST_PARTS];
} Step;

static void step_clear(Step *step)
{
    g_free(step->properties);
    arena_clear(&step->arena);
    for (size_t i = 0; i < MOST_PARTS; i++)
        if (step->output[i])
            g_string_free(step->output[i], TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

/* A step that wants no partitions has one share, with no range. */
static bool plan(Step *step, GError **error)
{
    g_autoptr(Table) table = table_new(step->properties, NULL);
    if (step->split.wanted)
        return table_split(table, &step->split, &step->arena, error);
    if (!step->split.count++)
        *(step->split.shares = ARENA_NEW(&step->arena, BatchShare, 1)) = (BatchShare){0};
    step->split.count = 1;
    step->split.shares->completed = false;
    return true;
}

/* Commits each item, up to a bad one or the limit. Now and then it reads on, and rolls back. */
static bool run_share(Step *step, size_t index, int limit, GError **error)
{
    BatchShare *share = &step->split.shares[index];
    g_autoptr(Table) table = table_new(step->properties, NULL);
    if (!step->output[index])
        step->output[index] = g_string_new(NULL);
    if (!share->completed && !table_open(table, &share->range, &share->position, error))
        return false;
    for (; limit > 0 && !share->completed; limit--) {
        BatchItem item;
        BatchRead result = table_read(table, &item, NULL);
        if (result != BATCH_READ_ITEM && result != BATCH_READ_END)
            break;
        share->completed = result == BATCH_READ_END;
        if (!share->completed) {
            g_string_append_printf(step->output[index], "\n%s:%" G_GINT64_FORMAT, item.file, item.line);
            value_append_text(step->output[index], &item.value);
        }
        share->position = table_position(table, &step->arena);
        if (limit % 7 == 0) {
            for (int lost = 0; lost < 9; lost++)
                table_read(table, &item, NULL);
            g_assert_true(table_open(table, &share->range, &share->position, NULL));
        }
    }
    return true;
}

/* NULL if it is refused. */
static char *run_to_the_end(Step *step, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    if (!plan(step, error))
        return NULL;
    for (size_t i = 0; i < step->split.count; i++) {
        if (!run_share(step, i, INT_MAX, error))
            return NULL;
        g_assert_true(step->split.shares[i].completed);
        g_string_append(all, step->output[i]->str);
    }
    return g_strdup(all->str);
}

static char *invent_properties(void)
{
    int start = g_random_int_range(0, 25);
    GString *properties = g_string_new("file=*.in*&columns=k, n:int&allow-empty=true&skip-last-lines=1");
    if (g_random_boolean())
        g_string_append(properties, "&group-by=k");
    if (g_random_int_range(0, 3) == 0)
        g_string_append_printf(properties, "&start=%d", start);
    if (g_random_int_range(0, 3) == 0)
        g_string_append_printf(properties, "&end=%d", start + g_random_int_range(0, 25));
    return g_string_free(properties, FALSE);
}

/* Adds the file, removes it, or changes its first row. */
static void meddle(GString **text, const char *name)
{
    int key = 1000;
    if (!*text) {
        *text = invent_file(&key);
    } else if (g_random_boolean()) {
        g_string_free(g_steal_pointer(text), TRUE);
        g_remove(name);
    } else {
        g_string_replace(*text, "\n1", "\n77", 1);
    }
}

static void try_a_restart(bool meddling)
{
    GString *texts[MOST_FILES] = {0};
    int key = 10;
    for (size_t i = 0; i < MOST_FILES; i++)
        if (g_random_boolean())
            write_as_named(names[i], texts[i] = invent_file(&key));
    g_auto(Step) step = {invent_properties(), .split.wanted = g_random_int_range(0, MOST_PARTS + 1)};
    g_assert_true(plan(&step, NULL));
    for (size_t i = 0; i < step.split.count; i++)
        g_assert_true(run_share(&step, i, g_random_int_range(0, 30) * g_random_int_range(0, 2), NULL));

    size_t victim = g_random_int_range(0, MOST_FILES);
    if (meddling)
        meddle(&texts[victim], names[victim]);
    for (size_t i = 0; i < MOST_FILES; i++) {
        if (!texts[i])
            continue;
        g_string_replace(texts[i], ",x", ",1234567", 0);
        write_as_named(names[i], texts[i]);
        g_string_free(texts[i], TRUE);
    }
    g_autoptr(GError) error = NULL;
    g_auto(Step) fresh = {.properties = g_strdup(step.properties)};
    g_autofree char *wanted = run_to_the_end(&fresh, NULL), *found = run_to_the_end(&step, &error);
    /* Where records are counted or grouped, a change in one file shows in another. */
    bool plain = g_str_has_suffix(step.properties, "lines=1");
    g_test_message("%s in %zu parts, %s", step.properties, step.split.wanted, names[victim]);
    /* With no plan, the records before `start` count as done, and the mend may have changed one. */
    meddling |= !step.split.wanted && strstr(step.properties, "start");
    if (found || !meddling || (plain && !strstr(error->message, names[victim]))) {
        g_assert_no_error(error);
        g_assert_cmpstr(found, ==, wanted);
    }
    remove_files();
}

static void test_restarts(const void *meddling)
{
    for (int round = 0; round < (g_test_slow() ? 30000 : 300); round++) {
        g_test_message("seed %d", round);
        g_random_set_seed(round);
        try_a_restart(meddling);
    }
}

static void test_no_cut_or_damaged_stream_gives_a_row(const void *name)
{
    const char text[] = "n\n1\n22\n333\n";
    g_autoptr(GString) file = g_string_new(NULL);
    append_packed(file, name, text, strlen(text));
    g_autofree char *properties = g_strconcat("file=", name, NULL);
    for (size_t at = 0; at < file->len; at++) {
        write_version(name, file->str, (gssize)at);
        g_autofree char *cut = read_whole(properties);
        g_assert_true(g_str_has_prefix(cut, "batch.io cannot read"));
        file->str[at] ^= 0x10;
        write_version(name, file->str, (gssize)file->len);
        file->str[at] ^= 0x10;
        g_autofree char *damaged = read_whole(properties);
        if (!g_str_has_prefix(damaged, "batch.io cannot read"))
            g_assert_cmpstr(damaged, ==, "2:1\n3:22\n4:333\n"); /* such as in gzip's time stamp */
    }
    remove_files();
}

static void test_a_long_stream_resumes_anywhere(const void *name)
{
    enum { ROWS = 500000, STRIDE = 123457 };
    g_autoptr(GString) text = g_string_new("n\n");
    for (int i = 0; i < ROWS; i++)
        g_string_append_printf(text, "%012d\n", i);
    write_as_named(name, text);
    g_autoptr(Table) table = table_new("file=*.in*&columns=n:int", NULL);
    BatchValue position = null_value;
    for (int first = 0; first < ROWS; first += STRIDE) {
        g_assert_true(table_open(table, &null_value, &position, NULL));
        BatchItem item;
        for (int i = first; i < MIN(first + 3 * STRIDE, ROWS); i++) {
            arena_reset(&table->session.chunk);
            g_assert_cmpint(table_read(table, &item, NULL), ==, BATCH_READ_ITEM);
            g_assert_cmpint(item.value.as.many.values[0].as.integer, ==, i);
            if (i + 1 == first + STRIDE)
                position = table_position(table, &table->texts);
        }
    }
    remove_files();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/file-list/mended-rows-resume", NULL, test_restarts);
    g_test_add_data_func("/file-list/other-changes-resume-or-are-named", "meddling", test_restarts);
    g_test_add_data_func("/file-list/damage/gzip", "b.in.gz", test_no_cut_or_damaged_stream_gives_a_row);
    g_test_add_data_func("/file-list/damage/zstd", "c.in.zst", test_no_cut_or_damaged_stream_gives_a_row);
    g_test_add_data_func("/file-list/long/gzip", "b.in.gz", test_a_long_stream_resumes_anywhere);
    g_test_add_data_func("/file-list/long/zstd", "c.in.zst", test_a_long_stream_resumes_anywhere);
    return run_in_scratch_folder();
}
