#include "worker/artifacts/file/reader/cut.h"

#include "common/error.h"

/* Reads records, and drops them. */
typedef struct {
    const Cutter *cutter;
    Cut before, after; /* the last one */
    int64_t line;
    bool surveys; /* for the columns that the properties name */
    bool begins_group;
    bool started; /* the format is ready to read at `after` */
} Scan;

bool cutter_go_to(const Cutter *cutter, Cut cut, GError **error)
{
    FileWalk *walk = cutter->walk;
    const ListedFile *file = &walk->list.files[cut.file];
    if (walk->file != file && !walk_enter(walk, file, error))
        return false;
    InputPlace place = cut_is_inside_file(cut) ? cut.place : walk->first;
    if (place.offset != input_place(&walk->input).offset)
        input_seek(&walk->input, place);
    return true;
}

static Scan scan_from(const Cutter *cutter, Cut cut)
{
    if (cutter->grouping)
        grouping_reset(cutter->grouping);
    return (Scan){.cutter = cutter, .after = cut};
}

static BatchRead scan_in_file(Scan *scan, GError **error)
{
    const Cutter *cutter = scan->cutter;
    FileWalk *walk = cutter->walk;
    BatchItem item = {0};
    GError *cause = NULL;
    input_release(&walk->input);
    batch_mark(cutter->ctx);
    BatchRead result = walk->format.read(walk->format.self, &walk->input, cutter->ctx, &item, &cause);
    scan->begins_group = result == BATCH_READ_ITEM && cutter->grouping && grouping_step(cutter->grouping, &item.value);
    if (result == BATCH_READ_ITEM && scan->surveys)
        rows_survey(walk->rows, &item.value);
    batch_rewind(cutter->ctx);
    scan->line = item.line;
    if (result == BATCH_READ_FAILED) {
        g_propagate_error(error, g_steal_pointer(&cause));
        input_fail_at(&walk->input, item.line, error);
        walk_blame_damage(walk, error);
    }
    g_clear_error(&cause);
    return result;
}

static BatchRead scan_next(Scan *scan, GError **error)
{
    const Cutter *cutter = scan->cutter;
    while (cut_is_before(scan->after, cutter->to)) {
        if (!scan->started) {
            if (!cutter_go_to(cutter, scan->after, error))
                return BATCH_READ_FAILED;
            walk_start(cutter->walk);
        }
        BatchRead result = scan_in_file(scan, error);
        scan->before = scan->after;
        scan->after.place = input_place(&cutter->walk->input);
        scan->started = result != BATCH_READ_END;
        if (scan->started)
            return result;
        scan->after = (Cut){.file = scan->after.file + 1};
    }
    return BATCH_READ_END;
}

static bool pass_records(Scan *scan, uint64_t count, GError **error)
{
    BatchRead result = BATCH_READ_ITEM;
    while (count-- > 0 && result != BATCH_READ_END && result != BATCH_READ_FAILED)
        result = scan_next(scan, error);
    return result != BATCH_READ_FAILED;
}

bool cutter_init(Cutter *cutter, FileWalk *walk, BatchContext *ctx, const RowBounds *bounds, GError **error)
{
    if (!walk_list(walk, error))
        return false;
    *cutter = (Cutter){walk, ctx, bounds->grouping, .to.file = walk->list.count};
    Scan scan = scan_from(cutter, cutter->from);
    if (!pass_records(&scan, bounds->start, error))
        return false;
    cutter->from = scan.after;
    if (bounds->end == UINT64_MAX)
        return true;
    bool passed = pass_records(&scan, bounds->end - bounds->start, error);
    cutter->to = scan.after;
    return passed;
}

bool cutter_check_names(const Cutter *cutter, GError **error)
{
    Scan scan = scan_from(cutter, cutter->from);
    scan.surveys = true;
    BatchRead result = BATCH_READ_ITEM;
    while (!rows_all_found(cutter->walk->rows) && result != BATCH_READ_END && result != BATCH_READ_FAILED)
        result = scan_next(&scan, error);
    return result != BATCH_READ_FAILED && rows_check_found(cutter->walk->rows, error);
}

/* No cut is next to a bad record, which might belong to either group once it is mended. */
bool cutter_leave_group(const Cutter *cutter, Cut *cut, GError **error)
{
    Scan scan = scan_from(cutter, *cut);
    for (bool follows_item = false;;) {
        BatchRead result = scan_next(&scan, error);
        if (result == BATCH_READ_END || result == BATCH_READ_FAILED || (follows_item && scan.begins_group)) {
            *cut = result == BATCH_READ_ITEM ? scan.before : cutter->to;
            return result != BATCH_READ_FAILED;
        }
        follows_item = result == BATCH_READ_ITEM;
    }
}

bool cutter_check_groups(const Cutter *cutter, const Cut *cuts, size_t count, GError **error)
{
    Scan scan = scan_from(cutter, cutter->from);
    for (const Cut *cut = cuts; cut < cuts + count;) {
        BatchRead result = scan_next(&scan, error);
        if (result == BATCH_READ_END || result == BATCH_READ_FAILED)
            return result == BATCH_READ_END;
        for (; result == BATCH_READ_ITEM && cut < cuts + count && cut_is_before(*cut, scan.after); cut++)
            if (!scan.begins_group) {
                grouping_fail_divided(error);
                return input_fail_at(&cutter->walk->input, scan.line, error);
            }
    }
    return true;
}

FileSpan cutter_span(const Cutter *cutter, Cut from, Cut to)
{
    bool inside = cut_is_inside_file(to);
    return (FileSpan){.files = cutter->walk->list.files + from.file,
                      .count = to.file + inside - from.file,
                      .globbed = cutter->walk->list.globbed,
                      .planned = true,
                      .range.end = inside ? to.place.offset : INPUT_END};
}
