/* Each share begins in the file that it began in, or before the next if that is gone, and has all the files from there
 * to the next share. So new files fall to some share, whose position decides whether it can still take them. */
#include "common/value.h"
#include "worker/artifacts/file/reader/split.h"
#include "worker/artifacts/file/reader/trail.h"

typedef struct {
    BatchShare *saved;
    FileSpan old, span;
    FilePosition position;
    Cut start, reached;
    size_t current; /* the index in the list of the position's file */
} Share;

typedef struct {
    const Cutter *cutter;
    Share *shares; /* the first, and all others that had files */
    size_t count;
} Plan;

/* A place in a file is only a stand-in, until relocate_in_file() finds the true one. */
static Cut find_start(const Cutter *cutter, const Share *share, const Share *before)
{
    const FileList *list = &cutter->walk->list;
    const char *name = share->old.files[0].name;
    size_t file = listed_files_before(list->files, list->count, name);
    if (file < cutter->from.file)
        return (Cut){.file = cutter->from.file};
    if (!cut_is_before((Cut){.file = file}, cutter->to))
        return (Cut){.file = cutter->to.file + cut_is_inside_file(cutter->to)};
    bool shared = before->old.count && before->old.range.end != INPUT_END && g_str_equal(list->files[file].name, name);
    return (Cut){file, shared ? share->old.range.start : (InputPlace){0}};
}

static bool load_shares(Plan *plan, BatchSplit *split, Arena *arena, GError **error)
{
    const char *named = plan->cutter->walk->pattern;
    for (BatchShare *saved = split->shares; saved < split->shares + split->count; saved++) {
        Share *share = &plan->shares[plan->count];
        share->saved = saved;
        if (!file_span_load(&saved->range, named, arena, &share->old, error) ||
            !file_position_load(&saved->position, named, &share->position, error))
            return false;
        if (plan->count > 0 && share->old.count == 0)
            continue;
        share->start =
            plan->count ? find_start(plan->cutter, share, share - 1) : (Cut){.file = plan->cutter->from.file};
        if (plan->count++ > 0 && cut_is_before(share->start, share[-1].start))
            return fail_damaged_checkpoint(error);
    }
    return true;
}

static Cut end_of(const Plan *plan, const Share *share)
{
    const Cutter *cutter = plan->cutter;
    bool is_last = share + 1 == plan->shares + plan->count || share[1].start.file > cutter->to.file;
    return is_last ? cutter->to : share[1].start;
}

static bool assign_files(const Plan *plan, Share *share, GError **error)
{
    const FilePosition *position = &share->position;
    const FileSpan *span = &share->span;
    if (cut_is_before(plan->cutter->from, plan->cutter->to))
        share->span = cutter_span(plan->cutter, share->start, end_of(plan, share));
    share->current = share->start.file + position->done.count;
    share->reached = (Cut){.file = share->current};
    if (!trail_check_names(plan->cutter->walk, span, position, error))
        return false;
    for (size_t i = position->done.count; share->saved->completed && i < span->count; i++)
        if (!g_str_equal(span->files[i].name, position->name))
            return trail_fail_added(span->files[i].name, error);
    return true;
}

/* The share's part of the open file. */
static InputPart part_of(const Share *share, const FileWalk *walk, size_t file)
{
    bool began_here = share->old.count && g_str_equal(share->old.files[0].name, walk->file->name);
    InputPart part = {.range = began_here ? share->old.range : (InputRange){.start = walk->first}};
    if (file <= share->current) {
        part.position = file < share->current ? share->position.done.first : share->position.current;
        part.completed = file < share->current || share->saved->completed;
    }
    return part;
}

/* For the shares that have parts of that file. */
static bool relocate_in_file(const Cutter *cutter, size_t file, Share *shares, size_t count, GError **error)
{
    FileWalk *walk = cutter->walk;
    Input *input = &walk->input;
    if (!walk_enter(walk, &walk->list.files[file], error))
        return false;
    input->ceiling = file == cutter->to.file ? cutter->to.place.offset : INPUT_END;
    input_seek(input, file == cutter->from.file && cut_is_inside_file(cutter->from) ? cutter->from.place : walk->first);
    g_autofree InputPart *parts = g_new(InputPart, count);
    for (size_t i = 0; i < count; i++) {
        parts[i] = part_of(&shares[i], walk, file);
        if (!input_check_layout(input, walk->top.layout, &parts[i].position, error))
            return false;
    }
    InputFormat format = walk_divider(walk);
    if (!input_relocate(input, &format, parts, count, error))
        return walk_blame_damage(walk, error);
    for (size_t i = 0; i < count; i++) {
        if (shares[i].current == file)
            shares[i].reached = (Cut){file, {parts[i].start.offset + parts[i].position.size, parts[i].start.line}};
        if (shares[i].start.file != file)
            continue;
        shares[i].start.place = i > 0 ? parts[i].start : (InputPlace){0};
        input_seek(input, parts[i].start);
        if (!input_begin_range(input, walk->top.layout, &shares[i].span.range, error))
            return false;
    }
    return true;
}

/* Only the files in which a share begins or stands matter. */
static bool relocate(const Plan *plan, GError **error)
{
    Share *end = plan->shares + plan->count;
    for (Share *share = plan->shares; share < end; share++) {
        for (size_t i = cut_is_inside_file(share->start); i < share->span.count; i++) {
            size_t file = share->start.file + i, count = 1;
            while (share + count < end && share[count].start.file == file && cut_is_inside_file(share[count].start))
                count++;
            if ((i == 0 || file == share->current || count > 1) &&
                !relocate_in_file(plan->cutter, file, share, count, error))
                return false;
        }
    }
    return true;
}

/* Tells whether the range differs from the old one. */
static bool save_share(const Plan *plan, Share *share, Arena *arena, bool *changed, GError **error)
{
    FileWalk *walk = plan->cutter->walk;
    share->span.range.end = cutter_span(plan->cutter, share->start, end_of(plan, share)).range.end;
    if (share->span.count == 0)
        share->span.range = (InputRange){0};
    BatchValue range = file_span_save(&share->span, arena);
    *changed |= !value_equal(&range, &share->saved->range);
    share->saved->range = range;
    g_auto(Trail) trail = trail_new();
    return trail_restore(&trail, walk, &share->span, &share->position, error);
}

static bool check_groups(const Plan *plan, GError **error)
{
    g_autofree Cut *cuts = g_new(Cut, 2 * plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        cuts[2 * i] = plan->shares[i].start;
        cuts[2 * i + 1] = plan->shares[i].span.count ? plan->shares[i].reached : cuts[2 * i];
    }
    plan->cutter->walk->file = NULL; /* so that it is entered afresh, with no limit */
    return cutter_check_groups(plan->cutter, cuts, 2 * plan->count, error);
}

bool split_again(const Cutter *cutter, BatchSplit *split, Arena *arena, GError **error)
{
    g_autofree Share *shares = g_new0(Share, split->count);
    Plan plan = {cutter, shares, 0};
    if (!load_shares(&plan, split, arena, error))
        return false;
    for (size_t i = 0; i < plan.count; i++)
        if (!assign_files(&plan, &shares[i], error))
            return false;
    if (!relocate(&plan, error))
        return false;
    bool changed = false;
    for (size_t i = 0; i < plan.count; i++)
        if (!save_share(&plan, &shares[i], arena, &changed, error))
            return false;
    return !changed || !cutter->grouping || check_groups(&plan, error);
}
