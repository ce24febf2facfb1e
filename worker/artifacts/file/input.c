/* The window and its buffers. A buffer that items point into is held, and the window moves on in another. */
#include "worker/artifacts/file/input.h"

#include <string.h>

#include "common/error.h"
#include "common/limits.h"
#include "worker/artifacts/file/input/stored.h"
#include "worker/artifacts/file/input/utf8.h"

/* Small enough that the text is still in the processor's cache when it is parsed. */
enum { READ_SIZE = 64 * 1024, USUAL_CAPACITY = READ_SIZE + 4096, SNAPSHOT_SPACING = 256 * 1024 };

struct InputBuffer {
    InputBuffer *link;
    size_t capacity;
    char bytes[]; /* a margin, the capacity, a margin */
};

static void push(InputBuffer **list, InputBuffer *buffer)
{
    buffer->link = *list;
    *list = buffer;
}

static InputBuffer *pop(InputBuffer **list)
{
    InputBuffer *buffer = *list;
    *list = buffer->link;
    return buffer;
}

static InputBuffer *take_buffer(Input *input, size_t capacity)
{
    while (input->idle && input->idle->capacity < capacity)
        g_free(pop(&input->idle));
    if (input->idle)
        return pop(&input->idle);
    capacity = MAX(capacity, USUAL_CAPACITY);
    InputBuffer *buffer = g_malloc(sizeof *buffer + capacity + 2 * (size_t)INPUT_MARGIN);
    buffer->capacity = capacity;
    return buffer;
}

/* Puts the window, with the margin before it, at the start of a buffer that has room for more. */
static char *move_window(Input *input, size_t room)
{
    size_t size = input->end - input->next;
    if (input->lent || input->buffer->capacity < size + room) {
        InputBuffer *old = input->buffer;
        input->buffer = take_buffer(input, size + room);
        push(input->lent ? &input->held : &input->idle, old);
        input->lent = false;
    }
    memmove(input->buffer->bytes, input->next - INPUT_MARGIN, INPUT_MARGIN + size);
    input->checked = input->next = input->buffer->bytes + INPUT_MARGIN;
    input->end = input->next + size;
    return input->buffer->bytes + INPUT_MARGIN + size;
}

void input_release(Input *input)
{
    while (input->held)
        push(&input->idle, pop(&input->held));
    input->lent = false;
    input->copies_released = true;
}

void input_clear(Input *input)
{
    input_release(input);
    while (input->idle)
        g_free(pop(&input->idle));
    g_free(input->buffer);
    arena_clear(&input->copies);
    hasher_clear(&input->hasher);
    for (size_t i = 0; i < G_N_ELEMENTS(input->snapshots); i++)
        hasher_clear(&input->snapshots[i].hasher);
    input_file_free(input->file);
}

bool input_fail_at(const Input *input, uint64_t line, GError **error)
{
    if (line)
        g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", input->name, line);
    return false;
}

/* UTF-16 with no byte order mark can pass for UTF-8, with a NUL beside each letter. */
static bool refuse_wide_text(const Input *input, GError **error)
{
    size_t size = MIN(input->end - input->next, 64), nuls = 0;
    for (size_t i = 0; i < size; i++)
        nuls += input->next[i] == '\0';
    if (nuls < 2 || nuls < size / 4)
        return true;
    fail(error, "batch.data.parse",
         "this is not %s text: it is full of NUL bytes\nhint: Set the property \"encoding\" to the file's own, such as "
         "UTF-16LE.",
         input_file_encoding(input->file));
    return input_fail_at(input, 1, error);
}

/* UTF-16 in the other byte order decodes without a fault, into one line. Its line feeds come out as U+0A00, which is no
 * character. */
static bool refuse_swapped_text(const Input *input, GError **error)
{
    size_t size = input->end - input->next;
    if (memchr(input->next, '\n', size) || !memmem(input->next, size, "\u0A00", strlen("\u0A00")))
        return true;
    fail(error, "batch.data.parse",
         "this is not %s text: its bytes are in the other order\nhint: Set the property \"encoding\" to the file's "
         "own, UTF-16BE or UTF-16LE.",
         input_file_encoding(input->file));
    return input_fail_at(input, 1, error);
}

bool input_open(Input *input, const char *name, GError **error)
{
    input_file_free(input->file);
    input->name = name;
    input->file = input_file_open(name, &input->reading, error);
    if (!input->file)
        return false;
    input->line_ends = input_file_line_ends(input->file);
    input->ceiling = INPUT_END;
    input->snapshots[0].size = input->snapshots[1].size = 0;
    if (!input->buffer)
        input->buffer = take_buffer(input, 0);
    input_seek(input, (InputPlace){.line = 1});
    return input->reading.stored_bytes ||
           (input_want(input, 1, error) && refuse_wide_text(input, error) && refuse_swapped_text(input, error));
}

bool input_is_current(const Input *input)
{
    struct stat status;
    return stat(input->name, &status) == 0 && stored_stamp_of(&status) == input_file_stamp(input->file);
}

bool input_use_encoding(Input *input, const char *encoding, GError **error)
{
    input_seek(input, (InputPlace){.line = 1});
    return input_file_suggest_encoding(input->file, encoding, error) || input_fail_at(input, 1, error);
}

void input_seek(Input *input, InputPlace place)
{
    input_seek_within(input, place, INPUT_END);
}

void input_seek_within(Input *input, InputPlace place, uint64_t limit)
{
    if (input->lent) {
        push(&input->held, input->buffer);
        input->buffer = take_buffer(input, 0);
        input->lent = false;
    }
    memset(input->buffer->bytes, '\n', 2 * (size_t)INPUT_MARGIN);
    input->checked = input->next = input->end = input->buffer->bytes + INPUT_MARGIN;
    input->hashed = input->mark = NULL;
    input->end_offset = place.offset;
    input->line = place.line;
    input->limit = MAX(MIN(limit, input->ceiling), place.offset);
    input->exhausted = false;
}

/* There are two, because the position before the last is the one to go back to if a commit fails. */
static void take_snapshot(Input *input, uint64_t size)
{
    InputSnapshot oldest = input->snapshots[1];
    hasher_copy(&oldest.hasher, &input->hasher);
    oldest.size = size;
    input->snapshots[1] = input->snapshots[0];
    input->snapshots[0] = oldest;
}

static inline void hash_up_to(Input *input, const char *place)
{
    hasher_add(&input->hasher, input->hashed, place - input->hashed);
    input->hashed = place;
}

InputPosition input_marked(Input *input)
{
    if (!input->mark)
        return input->marked;
    hash_up_to(input, input->mark);
    uint64_t size = input->end_offset - (uint64_t)(input->end - input->mark) - input->start.offset;
    if (size >= input->snapshots[0].size + SNAPSHOT_SPACING)
        take_snapshot(input, size);
    input->mark = NULL;
    return input->marked = (InputPosition){.size = size,
                                           .lines = input->marked.lines - input->start.line,
                                           .hash = hasher_digest(&input->hasher),
                                           .layout = input->layout,
                                           .blank_rows = input->marked.blank_rows};
}

InputPosition input_position(Input *input)
{
    input_mark(input);
    return input_marked(input);
}

bool input_pass_rest(Input *input, GError **error)
{
    for (input->next = input->end; !input->exhausted; input->next = input->end)
        if (!input_fill(input, error))
            return false;
    return true;
}

bool input_fill(Input *input, GError **error)
{
    /* A long record doubles the window, so that looking at it afresh each time costs twice its length in all. */
    size_t size = input->end - input->next;
    size_t room = MAX(READ_SIZE, MIN(size, MAX_RECORD_SIZE - MIN(size, MAX_RECORD_SIZE)));
    room = MIN(room, input->limit - input->end_offset);
    if (input->hashed) {
        input_marked(input);
        hash_up_to(input, input->next);
    }
    char *end = move_window(input, room);
    if (input->hashed)
        input->hashed = input->next;

    size_t got = 0;
    bool read = input_file_read(input->file, input->end_offset, end, room, &got, error);
    got = read ? got : 0;
    memset(end + got, '\n', INPUT_MARGIN);
    input->end += got;
    input->end_offset += got;
    input->exhausted = read && (got < room || input->end_offset == input->limit);
    return read;
}

bool input_want(Input *input, size_t size, GError **error)
{
    while ((size_t)(input->end - input->next) < size && !input->exhausted)
        if (!input_fill(input, error))
            return false;
    return true;
}

const char *input_check_text(Input *input)
{
    return input->checked = input->next + utf8_valid_size(input->next, input->end - input->next + 1);
}

bool input_fail_encoding(const Input *input, BatchBytes record, GError **error)
{
    enum { SHOWN = 20 };
    size_t fault = utf8_valid_size(record.data, record.size), from = fault - MIN(fault, SHOWN);
    while (from < fault && (record.data[from] & 0xc0) == 0x80)
        from++;
    g_autofree char *near = g_utf8_make_valid(record.data + from, (gssize)(MIN(fault + 1, record.size) - from));
    return fail(error, "batch.data.parse",
                "the bytes at \"%s\" are not %s\nhint: Set the property \"encoding\" to the file's own, such as cp1252 "
                "for a file from Windows.",
                g_strdelimit(near, "\r\n", ' '), input_file_encoding(input->file));
}

char *input_alloc(Input *input, size_t size)
{
    if (input->copies_released)
        arena_reset(&input->copies);
    input->copies_released = false;
    return arena_alloc(&input->copies, size);
}

double input_progress(const Input *input)
{
    uint64_t offset = input_place(input).offset;
    uint64_t end = input->limit == INPUT_END ? input_file_size(input->file) : input->limit;
    return offset >= end ? 1 : (double)(offset - input->start.offset) / (double)(end - input->start.offset);
}
