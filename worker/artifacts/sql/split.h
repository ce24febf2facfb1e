/* split.h: cuts a keyed query into ranges of about as many rows each, however its keys are spread. */
#pragma once
#include "worker/artifacts/rows/rows.h"
#include "worker/artifacts/sql/queries.h"
#include "worker/artifacts/sql/query.h"

typedef struct {
    SqlQueries *queries;
    const SqlQuery *query;
    Arena *arena; /* for the ranges */
    /* With `group-by`. Moves the start of `rest` to the end of its first group, and counts the rows that it passes. */
    bool (*pass_group)(void *reader, SqlSlice *rest, uint64_t *passed, GError **error);
    void *reader;
} SqlSplitter;

/* The ranges are those of sql_scan_start(). If there is nothing to cut, it leaves the split as it is. */
bool sql_split(const SqlSplitter *splitter, const RowBounds *bounds, BatchSplit *split, GError **error);
