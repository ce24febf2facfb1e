#include "worker/artifacts/file/input/lines.h"

#include <string.h>

#include "common/error.h"
#include "common/limits.h"

/* The compiler picks the processor's instructions for it. */
typedef char Bytes __attribute__((vector_size(16)));

/* The first line end in the window, or the window's end. It reads into the margin. */
static inline const char *find_line_end(const Input *input)
{
    const LineEnds ends = input->line_ends;
    for (const char *at = input->next; at < input->end; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, at, sizeof bytes);
        bytes = (Bytes)((bytes == '\r') | (bytes == ends.feed) | (bytes == ends.next_line));
        uint64_t halves[2];
        memcpy(halves, &bytes, sizeof halves);
        if (halves[0] | halves[1]) {
            size_t half = !halves[0];
            at += half * sizeof *halves + __builtin_ctzll(GUINT64_FROM_LE(halves[half])) / 8;
            return MIN(at, input->end);
        }
    }
    return input->end;
}

/* Fills the window until it has a whole line, and gives its end. A CR in the last byte may be half of a CRLF. */
static inline BatchRead want_line(Input *input, const char **end, GError **error)
{
    for (;;) {
        *end = find_line_end(input);
        if (G_UNLIKELY((size_t)(*end - input->next) > MAX_RECORD_SIZE)) {
            fail(error, "batch.data.parse", "the line is longer than the limit of %zu MiB", MAX_RECORD_SIZE / MEBIBYTE);
            input_fail_at(input, input->line, error);
            return BATCH_READ_FAILED;
        }
        if (G_LIKELY(*end + 1 < input->end) || input->exhausted)
            return input->next < input->end ? BATCH_READ_ITEM : BATCH_READ_END;
        if (!input_fill(input, error))
            return BATCH_READ_FAILED;
    }
}

static inline void consume_line(Input *input, const char *end)
{
    const char *after = end + 1 + (end[0] == '\r' && input_ends_line(input, end[1]) && end[1] != '\r');
    input->next = MIN(after, input->end);
    input->line++;
}

static BatchRead next_record(Input *input, BatchItem *item, GError **error)
{
    if (!input_want(input, input->reading.record_length, error))
        return BATCH_READ_FAILED;
    size_t size = MIN(input->reading.record_length, (size_t)(input->end - input->next));
    const char *record = input->next;
    input->next += size;
    /* An editor or a transfer may have added a line end to the file. */
    if (size < input->reading.record_length && size <= 2 &&
        (size == 0 || (is_line_end(record[0]) && is_line_end(record[size - 1]))))
        return BATCH_READ_END;
    item->raw = (BatchBytes){record, size};
    item->line = (int64_t)input->line++;
    if (size == input->reading.record_length)
        return BATCH_READ_ITEM;
    fail(error, "batch.data.parse",
         "the last record has only %zu of its %zu bytes\nhint: The file is cut off, or the property \"record-length\" "
         "is not its own.",
         size, input->reading.record_length);
    return BATCH_READ_BAD;
}

BatchRead input_next_line(Input *input, BatchItem *item, GError **error)
{
    if (input->reading.record_length)
        return next_record(input, item, error);
    const char *end;
    BatchRead result = want_line(input, &end, error);
    if (result != BATCH_READ_ITEM)
        return result;
    item->raw = (BatchBytes){input->next, end - input->next};
    item->line = (int64_t)input->line;
    bool is_text = input->reading.stored_bytes || input_is_text(input, end);
    consume_line(input, end);
    return is_text || input_fail_encoding(input, item->raw, error) ? BATCH_READ_ITEM : BATCH_READ_BAD;
}

static inline bool is_blank(const Input *input, BatchBytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != input->line_ends.space && line.data[i] != '\t')
            return line.size == 1 && line.data[0] == DOS_END_OF_FILE;
    return true;
}

BatchRead input_next_filled_line(Input *input, BatchItem *item, GError **error)
{
    BatchRead result;
    while ((result = input_next_line(input, item, error)) == BATCH_READ_ITEM && is_blank(input, item->raw)) {
        input->blank_rows++;
        *item = (BatchItem){0};
    }
    return result;
}

static BatchRead pass_line(Input *input, GError **error)
{
    if (input->reading.record_length) {
        if (!input_want(input, input->reading.record_length, error))
            return BATCH_READ_FAILED;
        return next_record(input, &(BatchItem){0}, NULL);
    }
    const char *end;
    BatchRead result = want_line(input, &end, error);
    if (result == BATCH_READ_ITEM)
        consume_line(input, end);
    return result;
}

bool input_pass_lines(Input *input, uint64_t count, GError **error)
{
    BatchRead result = BATCH_READ_ITEM;
    while (count-- > 0 && result == BATCH_READ_ITEM)
        result = pass_line(input, error);
    return result != BATCH_READ_FAILED;
}

bool input_skip_lines_to(const void *unused, Input *input, uint64_t offset, GError **error)
{
    BatchRead result = BATCH_READ_ITEM;
    while (input_place(input).offset < offset && result == BATCH_READ_ITEM)
        result = pass_line(input, error);
    return result != BATCH_READ_FAILED;
}

void input_hint_at_footer(const Input *input, BatchBytes line, GError *error)
{
    enum { FOOTER_SIZE = 200 };
    if (!input->lined || !input->exhausted || !input_ends_file(input) || input->end - input->next > FOOTER_SIZE)
        return;
    g_autofree char *start = g_strndup(line.data, MIN(line.size, FOOTER_SIZE));
    if (!start ||
        !g_regex_match_simple("^[^[:alnum:]{]*((grand |sub)?totals?|sum|count|trailer|\\(?\\d+ (rows|records))\\b",
                              start, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return;
    g_autofree char *message = error->message;
    const char *hint = strstr(message, "\nhint: ");
    error->message = g_strdup_printf("%.*s\nhint: If the file ends with a total, set the property \"skip-last-lines\".",
                                     (int)(hint ? (size_t)(hint - message) : strlen(message)), message);
}
