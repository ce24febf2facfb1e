/* cut.h: places between the records of a walk's list, and those that only reading the records can find. */
#pragma once
#include "worker/artifacts/file/reader/walk.h"
#include "worker/artifacts/rows/rows.h"

/* With a place of zeros, it is before the file, which may be one past the list's last. */
typedef struct {
    size_t file;
    InputPlace place;
} Cut;

/* What a split works with. */
typedef struct {
    FileWalk *walk;
    BatchContext *ctx;
    Grouping *grouping; /* or NULL */
    Cut from, to;       /* of the records that are to be read */
} Cutter;

static inline bool cut_is_inside_file(Cut cut)
{
    return cut.place.line != 0;
}

static inline bool cut_is_before(Cut left, Cut right)
{
    return left.file != right.file ? left.file < right.file : left.place.offset < right.place.offset;
}

/* Lists the files, and finds where the bounds' records begin and end. */
bool cutter_init(Cutter *cutter, FileWalk *walk, BatchContext *ctx, const RowBounds *bounds, GError **error);

/* Fails with batch.config if `group-by` or `sum` names a column that no record has. */
bool cutter_check_names(const Cutter *cutter, GError **error);

/* Enters the cut's file if need be, and puts the input there. */
bool cutter_go_to(const Cutter *cutter, Cut cut, GError **error);

/* Moves the cut forward, to between two groups or to the end. */
bool cutter_leave_group(const Cutter *cutter, Cut *cut, GError **error);

/* Fails with batch.io if one of the cuts, which are in order, lies inside a group. */
bool cutter_check_groups(const Cutter *cutter, const Cut *cuts, size_t count, GError **error);

/* The files between two cuts, with the range's end. Its start is left to the caller. */
FileSpan cutter_span(const Cutter *cutter, Cut from, Cut to);
