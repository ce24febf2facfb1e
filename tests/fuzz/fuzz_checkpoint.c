/* Whatever a checkpoint holds is refused or understood: as a packed value, as a reader's range and position, and as the
 * position of staged output.
 *
 * The input is a byte that says which it is, and then its bytes. */
#include "common/json.h"
#include "common/message.h"
#include "common/value.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/csv_fixture.h"
#include "worker/artifacts/file/output/position.h"

static void check_value(BatchBytes bytes)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    BatchValue value, again;
    if (!value_unpack(&arena, (Binary){bytes.size, (uint8_t *)bytes.data}, &value, &error))
        return;
    BatchValue copy = value_copy(&arena, &value);
    Binary packed = value_pack(&arena, &copy);
    g_assert_true(value_unpack(&arena, packed, &again, NULL));
    g_assert_true(binary_equal(packed, value_pack(&arena, &again)));
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, &value, true);
    g_assert_true(g_utf8_validate_len(text->str, text->len, NULL));
    value_append_text(text, &value);
    batch_lookup(&value, "name");
}

static void check_output_position(BatchBytes bytes)
{
    g_autoptr(GError) error = NULL;
    g_auto(OutputPosition) position = {0}, again = {0};
    BatchValue value = batch_bytes(bytes.data, bytes.size);
    if (!output_position_unpack(&value, &position, &error))
        return;
    g_autoptr(GString) packed = g_string_new(NULL);
    output_position_pack(&position, packed);
    value = output_position_value(packed, (Segment){0});
    g_assert_true(output_position_unpack(&value, &again, NULL));
    g_assert_true(again.partition == position.partition && again.fields == position.fields);
    g_assert_cmpmem(again.segments->data, again.segments->len * sizeof(Segment), position.segments->data,
                    position.segments->len * sizeof(Segment));
}

static void check_checkpoint(BatchBytes bytes)
{
    g_autoptr(Checkpoint) checkpoint = message_unpack(&checkpoint__descriptor, bytes.data, bytes.size);
    message_format(bytes.data, bytes.size);
    if (!checkpoint)
        return;
    check_value((BatchBytes){(const char *)checkpoint->reader.data, checkpoint->reader.len});
    message_free(message_copy(checkpoint));
}

/* Hashes and stamps cannot be guessed, so the input is laid over true values. */
static BatchValue damage(const BatchValue *saved, BatchBytes *rest, Arena *arena)
{
    BatchBytes changes = take_bytes(rest, saved->length);
    char *bytes = arena_copy(arena, saved->as.text, saved->length);
    for (size_t i = 0; i < changes.size; i++)
        bytes[i] = (char)(bytes[i] ^ changes.data[i]);
    return batch_bytes(bytes, saved->length);
}

static void write_rows(const char *first, const char *encoding)
{
    g_autofree char *text = g_strconcat("n,t\n", first, "2,\"b\nb\"\r\n\n3,c\n4,d\n5,e\n6,f\n7,g", NULL);
    size_t size;
    g_autofree char *stored = g_convert(text, -1, encoding, "UTF-8", NULL, &size, NULL);
    write_input(stored, (gssize)size);
}

static void read_share(const BatchShare *share)
{
    g_autoptr(Table) table = table_new("", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) rows = g_string_new(NULL);
    if (!table_open(table, &share->range, &share->position, &error))
        return;
    append_rows(table, rows);
    table_position(table, &table->texts);
}

/* One of three parts has read a row. With its range and position damaged, it resumes; and again after a mend. */
static void check_reader(BatchBytes rest)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16"};
    const char *encoding = TAKE_ONE_OF(&rest, encodings);
    write_rows("1,a\n", encoding);
    g_auto(Arena) arena = {0};
    g_autoptr(Table) table = table_new("", NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    BatchSplit split = {.wanted = 3};
    g_assert_true(table_split(table, &split, &arena, NULL));
    BatchShare *share = &split.shares[take_byte(&rest) % split.count];
    g_assert_true(table_open(table, &share->range, &null_value, NULL));
    append_row(table, rows);

    share->completed = take_byte(&rest) % 2;
    share->position = table_position(table, &arena);
    share->position = damage(&share->position, &rest, &arena);
    share->range = damage(&share->range, &rest, &arena);
    read_share(share);

    write_rows("1,mended\n", encoding);
    g_autoptr(Table) mended = table_new("", NULL);
    g_autoptr(GError) error = NULL;
    bool divided = table_split(mended, &split, &arena, &error);
    for (size_t i = 0; divided && i < split.count; i++)
        read_share(&split.shares[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const checks[])(BatchBytes) = {check_value, check_output_position, check_checkpoint, check_reader};
    BatchBytes rest = {(const char *)data, size};
    void (*check)(BatchBytes) = TAKE_ONE_OF(&rest, checks);
    check(rest);
    return 0;
}
