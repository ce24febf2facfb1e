/* picks.h: the columns that a property such as `group-by` names, and their values in a row. */
#pragma once
#include "worker/artifacts/columns.h"

/* What is known of a column. These are saved. */
enum { PICK_UNSEEN, PICK_LACKED, PICK_FOUND };

typedef struct {
    const char *property;
    Columns columns;
    const char **spellings;    /* of the columns, in the input */
    const BatchSchema *schema; /* of the last record, for which `indexes` hold */
    int *indexes;
    char *findings; /* PICK_FOUND once any row or header has had that column */
} Picks;

/* `list` may be NULL, for none. Fails with batch.config. */
bool picks_init(Picks *picks, const char *property, const char *list, GError **error);
void picks_clear(Picks *picks);

/* For an input that says which fields the rows to come have: finds the columns among them, as `columns` finds those
 * of a header. Fails with batch.config, naming the first that is not there. */
bool picks_check(Picks *picks, const BatchSchema *fields, GError **error);

/* Looks for the columns in a row of an input that doesn't say. */
void picks_survey(Picks *picks, const BatchValue *row);
bool picks_all_found(const Picks *picks);

/* At the end of such an input: fails with batch.config if there were rows, and a column was in none of them. */
bool picks_check_found(const Picks *picks, GError **error);

/* The findings, for a position. The value is lent. */
BatchValue picks_save(const Picks *picks);
void picks_restore(Picks *picks, const BatchValue *saved);

const BatchValue *picks_find(Picks *picks, size_t index, const BatchValue *row);

/* A column that the row lacks is null. */
static inline const BatchValue *picks_get(Picks *picks, size_t index, const BatchValue *row)
{
    if (G_LIKELY(row->type == BATCH_RECORD && row->as.many.schema == picks->schema && picks->indexes[index] >= 0))
        return &row->as.many.values[picks->indexes[index]];
    return picks_find(picks, index, row);
}
