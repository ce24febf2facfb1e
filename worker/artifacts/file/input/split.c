#include "worker/artifacts/file/input/split.h"

enum { ANCHOR_PAGE = 1024 };

/* Of that many lines that are not empty, or of a page if that is less. */
static InputAnchor make_anchor(const Input *input, size_t lines)
{
    size_t page = MIN(input->end - input->next, ANCHOR_PAGE), size = 0;
    for (; lines > 0 && size < page; lines--) {
        while (size < page && is_line_end(input->next[size]))
            size++;
        while (size < page && !is_line_end(input->next[size]))
            size++;
    }
    return (InputAnchor){size, hash_bytes(input->next, size)};
}

bool input_begin_range(Input *input, uint64_t layout, InputRange *range, GError **error)
{
    if (!input_want(input, ANCHOR_PAGE, error))
        return false;
    InputPlace start = input_place(input);
    *range = (InputRange){.start = start,
                          .stamp = input_stamp(input, layout),
                          .entry = input_file_entry_before(input->file, start.offset)};
    static const size_t lines[INPUT_ANCHORS] = {ANCHOR_PAGE, 4, 2, 1};
    for (size_t i = 0; i < INPUT_ANCHORS; i++)
        range->anchors[i] = make_anchor(input, lines[i]);
    return true;
}
