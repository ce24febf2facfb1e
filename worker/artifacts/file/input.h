/* input.h: a window that moves over a file's text. A format finds its records there, and lends them out uncopied.
 *
 * To read: input_open(), pass over the header, input_resume(), and then records. */
#pragma once
#include "common/arena.h"
#include "common/hash.h"
#include "worker/artifacts/file/input/range.h"
#include "worker/artifacts/rows/afresh.h"

/* This many bytes may be read on each side of the window: before it those that were consumed last (line feeds after a
 * seek), and after it line feeds. */
enum { INPUT_MARGIN = 128 };

typedef struct InputBuffer InputBuffer;

/* The hash's state some way into the range, from which a rollback goes on instead of hashing it all again. */
typedef struct {
    uint64_t size;
    Hasher hasher;
} InputSnapshot;

typedef struct {
    /* A format moves `next` and `line` past each record. */
    const char *next, *end;
    uint64_t line;
    uint64_t blank_rows;
    bool lent;      /* an item points into the window */
    bool exhausted; /* nothing follows `end` in this range */

    InputReading reading; /* set before the first file is opened */
    const char *name;
    InputFile *file;
    LineEnds line_ends;
    bool lined; /* each record ends with a line end, or with the file */

    uint64_t ceiling; /* no range goes beyond it; INPUT_END when a file is opened */

    /* The rest is private. */
    uint64_t end_offset, limit;
    const char *checked; /* UTF-8 is valid before it */
    const char *hashed;  /* NULL until input_resume() */
    InputBuffer *buffer, *held, *idle;
    Arena copies;
    bool copies_released;
    InputPlace start;
    uint64_t layout;
    const char *mark; /* NULL once `marked` is complete */
    InputPosition marked;
    Hasher hasher;
    InputSnapshot snapshots[2]; /* the newer one first */
} Input;

/* All zeros is an input with no file. */
void input_clear(Input *input);

/* Goes to the top of that file as it is now. The name is lent. It may be called again. */
bool input_open(Input *input, const char *name, GError **error);

/* Whether the open file is still the one under its name. */
bool input_is_current(const Input *input);

/* For a file that names its own encoding: goes back to the top, and decodes from that, unless the job or a byte order
 * mark has named one. */
bool input_use_encoding(Input *input, const char *encoding, GError **error);

/* Puts the file's name and that line before the error's message, if the line is not 0. Always returns false. */
bool input_fail_at(const Input *input, uint64_t line, GError **error);

/* Goes anywhere, with an empty window. */
void input_seek(Input *input, InputPlace place);

/* The same, and the text then seems to end at `limit`. */
void input_seek_within(Input *input, InputPlace place, uint64_t limit);

/* Lengthens the window, which may move. Call it when no whole record is left and the input is not exhausted. */
bool input_fill(Input *input, GError **error);

/* Fills until the window has that many bytes, or all that are left. */
bool input_want(Input *input, size_t size, GError **error);

static inline InputPlace input_place(const Input *input)
{
    return (InputPlace){input->end_offset - (uint64_t)(input->end - input->next), input->line};
}

/* Whether the text that can be read ends with the file, and not where another range begins. */
static inline bool input_ends_file(const Input *input)
{
    return input->limit == INPUT_END;
}

/* Where the first fault of UTF-8 from `next` on shows. Beyond `end` if there is none. */
const char *input_check_text(Input *input);

/* Whether the record from `next` to its line end, or to the end of the window, is UTF-8. */
static inline bool input_is_text(Input *input, const char *record_end)
{
    return G_LIKELY(record_end < input->checked) || record_end < input_check_text(input);
}

/* Raises batch.data.parse for a record that is not. */
bool input_fail_encoding(const Input *input, BatchBytes record, GError **error);

/* Memory for a changed copy of some text, which lasts as long as text lent from the window. */
char *input_alloc(Input *input, size_t size);

/* Goes to that position in that range. Fails with batch.io unless the file still holds what was consumed, under the
 * same layout. */
bool input_resume(Input *input, uint64_t layout, const InputRange *range, const InputPosition *position,
                  GError **error);

InputPosition input_position(Input *input);

/* Notes the position, at next to no cost. input_marked() gives it, if input_position() has not been called since. */
static inline void input_mark(Input *input)
{
    input->mark = input->next;
    input->marked.lines = input->line;
    input->marked.blank_rows = input->blank_rows;
}

InputPosition input_marked(Input *input);

/* What was lent before this call may be overwritten by any later one. */
void input_release(Input *input);

/* Consumes the rest of the range, without counting lines. */
bool input_pass_rest(Input *input, GError **error);

/* How much of the range is consumed, from 0 to 1. */
double input_progress(const Input *input);

/* For the code that divides a file. */

uint64_t input_stamp(const Input *input, uint64_t layout);

/* Consumes up to `size` bytes into the hasher, without counting lines. */
bool input_hash_ahead(Input *input, Hasher *hasher, uint64_t size, GError **error);

/* Consumes line ends, and tells whether the text ends with them. */
bool input_skip_to_end(Input *input, bool *ended, GError **error);

/* These raise batch.io: what was read from that line on is no longer there, or no longer means the same. */
bool input_fail_changed(const Input *input, uint64_t line, const InputPosition *position, GError **error);
bool input_fail_other_file(const Input *input, GError **error);
bool input_check_layout(const Input *input, uint64_t layout, const InputPosition *position, GError **error);

static inline bool is_line_end(char byte)
{
    return (byte == '\n') | (byte == '\r');
}

/* The same, for stored bytes too. */
static inline bool input_ends_line(const Input *input, char byte)
{
    return (byte == '\r') | (byte == input->line_ends.feed) | (byte == input->line_ends.next_line);
}

/* Whether the record that was consumed last may have been only a start, because it had no line end. */
static inline bool input_in_mid_line(const Input *input)
{
    return input->lined && !input_ends_line(input, input->next[-1]);
}

/* Given the first byte of a line end. */
static inline const char *after_line_end(const Input *input, const char *at)
{
    const char *after = at + 1 + ((at[0] == '\r') & (at[1] == '\n'));
    return MIN(after, input->end);
}
