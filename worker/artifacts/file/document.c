#include "worker/artifacts/file/document.h"

#include "common/error.h"
#include "common/limits.h"
#include "common/window.h"

static bool consume(const DocumentFraming *framing, void *state, Input *input, BatchBytes record, GError **error)
{
    document_advance(input, record.data + record.size);
    return framing->pass_gap(state, input, error);
}

static BatchRead fail_in_framing(const Input *input, BatchItem *item)
{
    *item = (BatchItem){.line = (int64_t)input->line};
    return BATCH_READ_FAILED;
}

BatchRead document_read(const DocumentFraming *framing, void *state, DocumentParse parse, void *parser, Input *input,
                        BatchItem *item, GError **error)
{
    if (!framing->find(state, input, &item->raw, error))
        return fail_in_framing(input, item);
    if (item->raw.size == 0)
        return BATCH_READ_END;
    item->line = (int64_t)input->line;
    input->lent = true;
    g_autoptr(GError) fault = NULL;
    bool is_text =
        input_is_text(input, item->raw.data + item->raw.size) || input_fail_encoding(input, item->raw, &fault);
    BatchRead result = is_text ? parse(parser, item, &fault) : BATCH_READ_BAD;
    if (result != BATCH_READ_FAILED && !consume(framing, state, input, item->raw, error))
        return fail_in_framing(input, item);
    if (G_UNLIKELY(fault))
        g_propagate_error(error, g_steal_pointer(&fault));
    return result;
}

bool document_skip_to(const DocumentFraming *framing, void *state, Input *input, uint64_t offset, GError **error)
{
    for (BatchBytes record = {.size = 1}; record.size > 0 && input_place(input).offset < offset;)
        if (!framing->find(state, input, &record, error) ||
            (record.size > 0 && !consume(framing, state, input, record, error)))
            return input_fail_at(input, input->line, error);
    return true;
}

void document_advance(Input *input, const char *to)
{
    for (const char *at = input->next; at < to; at += WINDOW_SIZE) {
        Window window = window_load(at, (size_t)(to - at));
        for (uint32_t found = window_between(window, '\n', '\r'); found; found &= found - 1) {
            const char *byte = at + __builtin_ctz(found);
            input->line += byte[0] == '\n' || (byte[0] == '\r' && byte[1] != '\n');
        }
    }
    input->next = to;
}

bool document_skip_space(Input *input, GError **error)
{
    for (;;) {
        const char *after = after_document_space(input->next, input->end);
        if (G_LIKELY(after < input->end) || input->exhausted) {
            document_advance(input, after);
            return true;
        }
        /* The last byte stays, since it may be half of a CRLF. */
        document_advance(input, MAX(input->next, after - 1));
        if (!input_fill(input, error))
            return false;
    }
}

bool document_lengthen(Input *input, const char *what, GError **error)
{
    if (input->exhausted)
        return document_fail_cut(what, error);
    if ((size_t)(input->end - input->next) > MAX_RECORD_SIZE)
        return fail(error, "batch.io", "%s does not end within the limit of %zu MiB", what, MAX_RECORD_SIZE / MEBIBYTE);
    return input_fill(input, error);
}

bool document_fail_cut(const char *what, GError **error)
{
    return fail(error, "batch.io", "the file ends before %s does\nhint: It is cut off or damaged. Get a whole copy.",
                what);
}
