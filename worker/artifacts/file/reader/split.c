/* Cuts are spaced evenly by the files' weights. One goes between two files if that is near, or the only way. */
#include "worker/artifacts/file/reader/split.h"

#include "worker/artifacts/rows/spread.h"

/* Of a part's weight. */
#define NEAR 0.125

typedef struct {
    const Cutter *cutter;
    size_t files_end; /* after the last that has records to read */
    double part;      /* the weight of each */
    size_t file;      /* in which the last cut was aimed at */
    double passed;    /* the weight before that */
} Spacing;

static uint64_t weight_of(const Cutter *cutter, size_t file)
{
    uint64_t end = file == cutter->to.file ? cutter->to.place.offset : cutter->walk->list.files[file].weight;
    return end - MIN(end, file == cutter->from.file ? cutter->from.place.offset : 0);
}

static Cut cut_before_file(const Cutter *cutter, size_t file)
{
    return file == cutter->from.file ? cutter->from : (Cut){.file = file};
}

/* Goes from the last cut to the first record that far into the open file, in which the cut is. */
static bool cut_by_bytes(const Cutter *cutter, double fraction, Cut *cut, GError **error)
{
    FileWalk *walk = cutter->walk;
    uint64_t low = MAX(walk->first.offset, cut_before_file(cutter, cut->file).place.offset);
    uint64_t high = cut->file == cutter->to.file ? cutter->to.place.offset : input_file_size(walk->input.file);
    InputFormat format = walk_divider(walk);
    if (!format.skip_to(format.dialect, &walk->input, low + (uint64_t)((double)(MAX(high, low) - low) * fraction),
                        error))
        return false;
    if (input_place(&walk->input).offset > walk->first.offset)
        cut->place = input_place(&walk->input);
    return true;
}

/* Moves a cut on, to where about that weight is before it. */
static bool aim(Spacing *spacing, double target, Cut *cut, GError **error)
{
    const Cutter *cutter = spacing->cutter;
    while (spacing->file + 1 < spacing->files_end &&
           spacing->passed + (double)weight_of(cutter, spacing->file) <= target)
        spacing->passed += (double)weight_of(cutter, spacing->file++);
    if (spacing->file < cut->file)
        return true;
    double weight = MAX((double)weight_of(cutter, spacing->file), 1), into = target - spacing->passed;
    Cut last = *cut;
    if (spacing->file > cut->file)
        *cut = (Cut){.file = spacing->file};
    if (MIN(into, weight - into) > spacing->part * NEAR) {
        if (!cutter_go_to(cutter, *cut, error))
            return false;
        if (input_file_splittable(cutter->walk->input.file))
            return cut_by_bytes(cutter, into / weight, cut, error);
    }
    if (into > weight / 2 || !cut_is_before(last, *cut))
        *cut = (Cut){.file = cut->file + 1};
    return true;
}

static bool next_cut(Spacing *spacing, double target, Cut *cut, GError **error)
{
    const Cutter *cutter = spacing->cutter;
    Cut last = *cut;
    if (!cut_is_before(last, cutter->to))
        return true;
    if (!aim(spacing, target, cut, error))
        return false;
    if (!cut_is_before(*cut, cutter->to))
        *cut = cutter->to;
    return !cutter->grouping || !cut_is_before(last, *cut) || cutter_leave_group(cutter, cut, error);
}

static bool begin_range(const Cutter *cutter, Cut cut, InputRange *range, GError **error)
{
    if (!cut_is_before(cut, cutter->to))
        return true;
    if (!cutter_go_to(cutter, cut, error))
        return false;
    return input_begin_range(&cutter->walk->input, cutter->walk->top.layout, range, error);
}

bool split_afresh(const Cutter *cutter, BatchSplit *split, Arena *arena, GError **error)
{
    Spacing spacing = {cutter, cutter->to.file + cut_is_inside_file(cutter->to), .file = cutter->from.file};
    uint64_t total = 0;
    for (size_t file = spacing.file; file < spacing.files_end; file++)
        total += weight_of(cutter, file);
    size_t count = split->wanted ? split->wanted : spread_count(total, split->slots);
    spacing.part = (double)total / (double)count;
    split->shares = ARENA_NEW(arena, BatchShare, count);
    Cut cut = cutter->from;
    for (size_t i = 1; i <= count; i++) {
        Cut start = cut;
        InputRange range = {0};
        if (!begin_range(cutter, start, &range, error) ||
            (i < count && !next_cut(&spacing, spacing.part * (double)i, &cut, error)))
            return false;
        cut = i < count ? cut : cutter->to;
        FileSpan span = cut_is_before(start, cut) ? cutter_span(cutter, start, cut) : (FileSpan){0};
        range.end = span.range.end;
        span.range = span.count ? range : span.range;
        if (span.count || split->wanted || (i == count && split->count == 0))
            split->shares[split->count++] = (BatchShare){.range = file_span_save(&span, arena)};
    }
    return true;
}
