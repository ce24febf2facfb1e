/* Going back to a saved position, which is allowed only if all before it is unchanged. */
#include "common/error.h"
#include "worker/artifacts/file/input.h"

uint64_t input_stamp(const Input *input, uint64_t layout)
{
    return input_file_stamp(input->file) ^ layout;
}

bool input_hash_ahead(Input *input, Hasher *hasher, uint64_t size, GError **error)
{
    while (size > 0) {
        if (!input_want(input, 1, error))
            return false;
        size_t count = MIN(size, (size_t)(input->end - input->next));
        if (count == 0)
            break;
        hasher_add(hasher, input->next, count);
        input->next += count;
        size -= count;
    }
    return true;
}

bool input_skip_to_end(Input *input, bool *ended, GError **error)
{
    for (;; input->next++) {
        if (!input_want(input, 1, error))
            return false;
        *ended = input->next == input->end;
        if (*ended || !input_ends_line(input, *input->next))
            return true;
    }
}

bool input_fail_changed(const Input *input, uint64_t line, const InputPosition *position, GError **error)
{
    return fail(error, "batch.io",
                "\"%s\" has changed in or next to rows that are already done (lines %" G_GUINT64_FORMAT
                " to %" G_GUINT64_FORMAT ")\nhint: Only rows that are not committed yet may be changed. Put the others "
                "back as they were, " INPUT_AFRESH,
                input->name, line, line + MAX(position->lines, 1) - 1);
}

bool input_check_layout(const Input *input, uint64_t layout, const InputPosition *position, GError **error)
{
    return position->size == 0 || position->layout == layout ||
           fail(error, "batch.io",
                "the header of \"%s\", or the way its rows are divided, has changed since some were committed\nhint: "
                "Put the header and the reader's properties back as they were, " INPUT_AFRESH,
                input->name);
}

/* Sets the hasher to the latest known state that is short of `size`, and returns how far in that is. */
static uint64_t rewind_hasher(Input *input, uint64_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(input->snapshots); i++) {
        const InputSnapshot *snapshot = &input->snapshots[i];
        if (snapshot->size > 0 && snapshot->size < size) {
            hasher_copy(&input->hasher, &snapshot->hasher);
            return snapshot->size;
        }
    }
    hasher_reset(&input->hasher);
    return 0;
}

static bool pass_consumed(Input *input, const InputRange *range, const InputPosition *position, GError **error)
{
    uint64_t known = rewind_hasher(input, position->size);
    input_seek_within(input, (InputPlace){range->start.offset + known, range->start.line + position->lines},
                      range->end);
    if (!input_hash_ahead(input, &input->hasher, position->size - known, error))
        return false;
    input->hashed = input->next;
    if (position->size == 0)
        return true;
    bool same = input_place(input).offset == range->start.offset + position->size &&
                hasher_digest(&input->hasher) == position->hash;
    /* A last row with no line end may have gained one from an editor. Anything else could be more of that row. */
    if (same && input_in_mid_line(input) && !input_skip_to_end(input, &same, error))
        return false;
    return same || input_fail_changed(input, range->start.line, position, error);
}

bool input_fail_other_file(const Input *input, GError **error)
{
    return fail(error, "batch.io",
                "\"%s\" is not the file that was divided among the step's partitions\nhint: It has changed since, "
                "or this worker sees another file. Run the job again once all see the same.",
                input->name);
}

bool input_resume(Input *input, uint64_t layout, const InputRange *range, const InputPosition *position, GError **error)
{
    if (!input_check_layout(input, layout, position, error))
        return false;
    if (range->stamp != input_stamp(input, layout))
        return input_fail_other_file(input, error);
    if (range->start.offset != input->start.offset)
        input->snapshots[0].size = input->snapshots[1].size = 0;
    input_file_add_entry(input->file, range->entry);
    input->start = range->start;
    input->layout = layout;
    input->blank_rows = position->blank_rows;
    return pass_consumed(input, range, position, error);
}
