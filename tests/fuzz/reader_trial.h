/* reader_trial.h: any file, read with any properties, gives the same rows whole, in parts, and reopened at its
 * positions.
 *
 * The input is a line of properties, a byte each for the parts and the rows between reopenings, and then the file. */
#pragma once
#include "tests/fuzz/fuzz.h"
#include "tests/unit/csv_fixture.h"

enum { MOST_PARTS = 6 };

typedef enum { ENDED, PAUSED, FAILED } Outcome;

static inline Outcome append_some_rows(Table *table, int count, GString *rows)
{
    while (count-- > 0) {
        g_autoptr(GString) row = g_string_new(NULL);
        BatchRead result = append_row(table, row);
        if (result == BATCH_READ_END || result == BATCH_READ_FAILED)
            return result == BATCH_READ_END ? ENDED : FAILED;
        /* The last range has a hint of its own, about totals. */
        const char *hint = result == BATCH_READ_BAD ? strstr(row->str, "\nhint: ") : NULL;
        if (hint)
            g_string_erase(row, hint - row->str, (gssize)strcspn(hint, "[") - 1);
        g_string_append_len(rows, row->str, (gssize)row->len);
    }
    return PAUSED;
}

/* Each stretch of rows is twice the one before, so that a long file is not reopened thousands of times. */
static inline bool append_range(const char *properties, const BatchValue *range, int stretch, GString *rows)
{
    g_auto(Arena) arena = {0};
    BatchValue saved = null_value;
    for (;; stretch *= 2) {
        g_autoptr(Table) table = table_new(properties, NULL);
        g_autoptr(GError) error = NULL;
        if (!table || !table_open(table, range, &saved, &error)) {
            if (saved.type != BATCH_NULL)
                g_assert_no_error(error);
            return false;
        }
        Outcome outcome = append_some_rows(table, stretch, rows);
        if (outcome != PAUSED)
            return outcome == ENDED;
        saved = table_position(table, &arena);
    }
}

static inline bool append_parts(const char *properties, size_t wanted, int stretch, GString *rows)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) table = table_new(properties, NULL);
    g_autoptr(GError) error = NULL;
    BatchSplit split = {.wanted = wanted};
    if (!table || !table_split(table, &split, &arena, &error))
        return false;
    for (size_t i = 0; i < split.count; i++)
        if (!append_range(properties, &split.shares[i].range, stretch, rows))
            return false;
    return true;
}

/* Now and then its last line is repeated until it outgrows the reader's buffer. That is slow, so a hash decides: the
 * fuzzer cannot hand it down to the inputs that it derives from this one. */
static inline void write_file(BatchBytes text)
{
    g_autoptr(GString) file = g_string_new_len(text.data, (gssize)text.size);
    const char *last_line = text.size ? memrchr(text.data, '\n', text.size - 1) : NULL;
    size_t size = last_line ? (size_t)(text.data + text.size - last_line - 1) : 0;
    bool grows = size > 100 && hash_bytes(text.data, text.size) % 256 == 0;
    while (grows && file->len < (size_t)300 * 1024)
        g_string_append_len(file, last_line + 1, (gssize)size);
    write_input(file->str, (gssize)file->len);
}

/* Without `parts_see_all`, a file that fails as a whole may be read in parts. */
static inline int try_reader(const BatchArtifact *reader, bool parts_see_all, const uint8_t *data, size_t size)
{
    table_artifact = reader;
    BatchBytes rest = {(const char *)data, size};
    g_autofree char *properties = take_string(&rest);
    size_t parts = 1 + take_byte(&rest) % MOST_PARTS;
    int stretch = 1 + take_byte(&rest) % 8;
    write_file(rest);

    g_autoptr(GString) whole = g_string_new(NULL), joined = g_string_new(NULL);
    bool read = append_range(properties, &null_value, INT_MAX / 2, whole);
    bool read_in_parts = append_parts(properties, parts, stretch, joined);
    if (read || parts_see_all)
        g_assert_cmpint(read_in_parts, ==, read);
    if (read)
        g_assert_cmpmem(joined->str, joined->len, whole->str, whole->len);
    return 0;
}
