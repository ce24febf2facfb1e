#include "worker/artifacts/file/input_split.h"

#include "common/limits.h"

/* A partition costs a few syncs and messages, so each gets enough rows to dwarf that. A slot gets several, so that a
 * slow worker ends up with fewer. */
#define SMALLEST_PART MEBIBYTE
#define AMPLE_PART (8 * MEBIBYTE)
enum { MOST_PARTS_PER_SLOT = 8, ANCHOR_PAGE = 1024 };

static size_t choose_count(uint64_t size, size_t slots)
{
    if (slots <= 1)
        return CLAMP(size / AMPLE_PART, 1, MOST_PARTS_PER_SLOT); /* more workers may join */
    if (size / SMALLEST_PART < slots)
        return MAX(size / SMALLEST_PART, 1);
    return MIN(slots * CLAMP(size / AMPLE_PART / slots, 1, MOST_PARTS_PER_SLOT), MAX_PARTITIONS);
}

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

/* Makes the range start where the input stands. */
static bool begin_range(Input *input, const InputFormat *format, InputRange *range, GError **error)
{
    if (!input_want(input, ANCHOR_PAGE, error))
        return false;
    InputPlace start = input_place(input);
    *range = (InputRange){.start = start,
                          .stamp = input_stamp(input, format->layout),
                          .entry = input_file_entry_before(input->file, start.offset)};
    static const size_t lines[INPUT_ANCHORS] = {ANCHOR_PAGE, 4, 2, 1};
    for (size_t i = 0; i < INPUT_ANCHORS; i++)
        range->anchors[i] = make_anchor(input, lines[i]);
    return true;
}

/* Each range ends where the next begins. */
static void save_ranges(InputRange *ranges, BatchSplit *split, Arena *arena)
{
    for (size_t i = 0; i < split->count; i++) {
        ranges[i].end = i + 1 < split->count ? ranges[i + 1].start.offset : INPUT_END;
        split->shares[i].range = input_range_save(&ranges[i], ARENA_NEW(arena, InputSaved, 1));
    }
}

static bool split_afresh(Input *input, const InputFormat *format, BatchSplit *split, Arena *arena, GError **error)
{
    uint64_t first = input_place(input).offset, size = MAX(input_file_size(input->file), first) - first;
    bool splittable = input_file_splittable(input->file);
    size_t count = split->wanted ? split->wanted : splittable ? choose_count(size, split->slots) : 1;
    g_autofree InputRange *ranges = g_new(InputRange, count);
    BatchShare *shares = ARENA_NEW(arena, BatchShare, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t cut = splittable || i == 0 ? first + size / count * i + size % count * i / count : INPUT_END;
        if (!format->skip_to(format->dialect, input, cut, error) || !begin_range(input, format, &ranges[i], error))
            return false;
        shares[i] = (BatchShare){0};
    }
    split->shares = shares;
    split->count = count;
    save_ranges(ranges, split, arena);
    return true;
}

static bool split_again(Input *input, const InputFormat *format, BatchSplit *split, Arena *arena, GError **error)
{
    g_autofree InputPart *parts = g_new0(InputPart, split->count);
    for (size_t i = 0; i < split->count; i++) {
        parts[i].completed = split->shares[i].completed;
        if (!input_range_load(&split->shares[i].range, &parts[i].range, error) ||
            !input_position_load(&split->shares[i].position, &parts[i].position, error) ||
            !input_check_layout(input, format->layout, &parts[i].position, error))
            return false;
        if (i > 0 && parts[i].range.start.offset < parts[i - 1].range.start.offset)
            return input_fail_damaged(error);
    }
    if (!input_relocate(input, format, parts, split->count, error))
        return false;
    g_autofree InputRange *ranges = g_new(InputRange, split->count);
    for (size_t i = 0; i < split->count; i++) {
        input_seek(input, parts[i].start);
        if (!begin_range(input, format, &ranges[i], error))
            return false;
    }
    save_ranges(ranges, split, arena);
    return true;
}

bool input_split(Input *input, const InputFormat *format, BatchSplit *split, Arena *arena, GError **error)
{
    return (split->count ? split_again : split_afresh)(input, format, split, arena, error);
}
