#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/executor_process.h"
#include "worker/artifacts/file/output/segment.h"

#define BLOCK ((size_t)OUTPUT_BLOCK_SIZE)
#define DATA_SIZE (4 * BLOCK)

static char data[DATA_SIZE];

typedef struct {
    char *folder;
    OutputPath path;
    char *file;
    SegmentWriter segment;
} Fixture;

static void set_up(Fixture *f, const void *row)
{
    f->folder = g_dir_make_tmp("segment-XXXXXX", NULL);
    g_autofree char *output = g_build_filename(f->folder, "out.csv", NULL);
    output_path_init(&f->path, output, "abc");
    f->file = output_path_segment(&f->path, 3, 7);
    g_assert_true(segment_writer_open(&f->segment, &f->path, 3, (Segment){.attempt = 7}));
}

static void tear_down(Fixture *f, const void *row)
{
    segment_writer_abandon(&f->segment);
    folder_remove(f->folder);
    output_path_clear(&f->path);
    g_free(f->file);
    g_free(f->folder);
}

static Segment add(Fixture *f, size_t from, size_t to)
{
    if (!segment_writer_has_file(&f->segment))
        g_assert_true(segment_writer_create_file(&f->segment));
    for (size_t at = from; at < to; at += 7001)
        g_assert_true(segment_writer_add(&f->segment, data + at, MIN(to - at, 7001)));
    return segment_writer_result(&f->segment);
}

static void reopen(Fixture *f, Segment start)
{
    g_assert_true(segment_writer_close(&f->segment));
    g_assert_true(segment_writer_open(&f->segment, &f->path, 3, start));
}

/* The file is exactly the start of `data`, and reading it back gives the segment's hashes. */
static void expect_file(Fixture *f, Segment segment)
{
    struct stat status;
    g_assert_cmpint(stat(f->file, &status), ==, 0);
    g_assert_cmpuint((uint64_t)status.st_size, ==, segment.length);
    BlockReader reader;
    block_reader_open(&reader, open(f->file, O_RDONLY), segment.length);
    SegmentHasher hasher = {0};
    segment_hasher_start(&hasher, (Segment){0}, (BatchBytes){"", 0});
    for (BatchBytes block; block_reader_next(&reader, &block) && block.size > 0;) {
        g_assert_cmpmem(block.data, block.size, data + hasher.segment.length, block.size);
        segment_hasher_add(&hasher, block.data, block.size);
    }
    g_assert_true(segment_hasher_matches(&hasher, segment));
    hasher_clear(&hasher.rest);
    block_file_close(&reader.file);
}

static const struct Retry {
    const char *path;
    size_t committed, abandoned, final;
} retries[] = {
    {"/segment/retry/in-the-first-block", 10, 500, 100},
    {"/segment/retry/to-a-block-boundary", BLOCK, 3 * BLOCK + 5, 2 * BLOCK},
    {"/segment/retry/back-over-blocks", BLOCK + 77, DATA_SIZE - 1, DATA_SIZE - 99},
    {"/segment/retry/with-nothing-after", 2 * BLOCK - 1, 2 * BLOCK + 1, 2 * BLOCK - 1},
};

static void retry(Fixture *f, const void *row)
{
    const struct Retry *c = row;
    Segment committed = add(f, 0, c->committed);
    g_assert_true(segment_writer_add(&f->segment, data + 1, c->abandoned - c->committed));
    g_assert_true(segment_writer_sync(&f->segment));
    reopen(f, committed);
    Segment final = add(f, c->committed, c->final);
    g_assert_true(segment_writer_sync(&f->segment));
    expect_file(f, final);
}

static void empty_leaves_no_file(Fixture *f, const void *row)
{
    g_assert_true(segment_writer_sync(&f->segment));
    g_assert_false(g_file_test(f->file, G_FILE_TEST_EXISTS));
    add(f, 0, 100);
    reopen(f, (Segment){.attempt = 7});
    g_assert_false(g_file_test(f->file, G_FILE_TEST_EXISTS));
}

static void abandoning_keeps_what_is_synced(Fixture *f, const void *row)
{
    Segment synced = add(f, 0, 1000);
    g_assert_true(segment_writer_sync(&f->segment));
    add(f, 1000, 3 * BLOCK);
    segment_writer_abandon(&f->segment);
    expect_file(f, synced);
}

static void a_changed_file_is_not_resumed(Fixture *f, const void *row)
{
    Segment committed = add(f, 0, 1000);
    g_assert_true(segment_writer_close(&f->segment));
    g_assert_true(g_file_set_contents(f->file, data + 1, 1000, NULL));
    g_assert_false(segment_writer_open(&f->segment, &f->path, 3, committed));
}

static void a_short_file_is_noticed(Fixture *f, const void *row)
{
    add(f, 0, BLOCK - 1);
    g_assert_true(segment_writer_close(&f->segment));
    BlockReader reader;
    block_reader_open(&reader, open(f->file, O_RDONLY), 3 * BLOCK);
    g_assert_false(block_reader_next(&reader, &(BatchBytes){0}));
    g_assert_cmpint(errno, ==, ENODATA);
    block_file_close(&reader.file);
}

/* A tally, or a missing item, takes the longer format. */
static void position_round_trip(const void *longer)
{
    g_auto(OutputPosition) position = {0};
    g_assert_true(output_position_unpack(&(BatchValue){0}, &position, NULL));
    position.partition = 5;
    position.head_size = 9;
    position.incomplete = longer != NULL;
    position.tally.size = longer ? sizeof "tally" : 0;
    position.fields = batch_schema((const char *[]){"id", "", "name"}, 3);
    Segment segments[] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    g_array_append_val(position.segments, segments[0]);
    g_autoptr(GString) packed = g_string_new(NULL);
    output_position_pack(&position, packed);
    memcpy(output_position_tally_room(packed), "tally", position.tally.size);
    g_assert_cmpint(*packed->str, ==, longer ? 2 : 1);
    BatchValue value = output_position_value(packed, segments[1]);

    g_auto(OutputPosition) read = {0};
    g_assert_true(output_position_unpack(&value, &read, NULL));
    g_assert_cmpuint(read.partition, ==, 5);
    g_assert_cmpuint(read.head_size, ==, 9);
    g_assert_cmpint(read.incomplete, ==, position.incomplete);
    g_assert_cmpmem(read.tally.data, read.tally.size, "tally", position.tally.size);
    g_assert_true(read.fields == position.fields);
    g_assert_cmpmem(read.segments->data, read.segments->len * sizeof(Segment), segments, sizeof segments);

    g_auto(OutputPosition) cut = {0};
    value.length--;
    g_assert_false(output_position_unpack(&value, &cut, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < DATA_SIZE; i++)
        data[i] = (char)g_rand_int(random);
    for (size_t i = 0; i < G_N_ELEMENTS(retries); i++)
        g_test_add(retries[i].path, Fixture, &retries[i], set_up, retry, tear_down);
    g_test_add("/segment/empty-leaves-no-file", Fixture, NULL, set_up, empty_leaves_no_file, tear_down);
    g_test_add("/segment/abandoning-keeps-synced", Fixture, NULL, set_up, abandoning_keeps_what_is_synced, tear_down);
    g_test_add("/segment/changed-file-is-not-resumed", Fixture, NULL, set_up, a_changed_file_is_not_resumed, tear_down);
    g_test_add("/segment/short-file-is-noticed", Fixture, NULL, set_up, a_short_file_is_noticed, tear_down);
    g_test_add_data_func("/segment/position/format-1", NULL, position_round_trip);
    g_test_add_data_func("/segment/position/format-2", "", position_round_trip);
    return g_test_run();
}
