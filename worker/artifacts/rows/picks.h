/* picks.h: the columns that a property such as `group-by` names, and their values in a row. */
#pragma once
#include "worker/artifacts/columns.h"

typedef struct {
    const char *property;
    Columns columns;
    const BatchSchema *schema; /* of the last record, for which `indexes` hold */
    int *indexes;
    bool *met; /* some row has had that column */
} Picks;

/* `list` may be NULL, for none. Fails with batch.config. */
bool picks_init(Picks *picks, const char *property, const char *list, GError **error);
void picks_clear(Picks *picks);

/* Fails with batch.config, naming the first column that is not among those fields. */
bool picks_check(const Picks *picks, const BatchSchema *fields, GError **error);

/* The same, for the rows so far. */
bool picks_check_met(const Picks *picks, GError **error);

const BatchValue *picks_find(Picks *picks, size_t index, const BatchValue *row);

/* A column that the row lacks is null. */
static inline const BatchValue *picks_get(Picks *picks, size_t index, const BatchValue *row)
{
    if (G_LIKELY(row->type == BATCH_RECORD && row->as.many.schema == picks->schema && picks->indexes[index] >= 0))
        return &row->as.many.values[picks->indexes[index]];
    return picks_find(picks, index, row);
}
