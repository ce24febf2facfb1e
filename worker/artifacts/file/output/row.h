/* row.h: any item as a row, with a value for each column of a file. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/columns.h"

typedef struct {
    const BatchValue *values;
    size_t count;
} Row;

/* All zeros has no `columns` property, and follows the fields that it is given. */
typedef struct {
    Columns columns;
    bool borrowed;       /* its columns are another's */
    bool typed;          /* some column is */
    const char *missing; /* the first of `columns` that an item lacked, or NULL */
    bool missing_logged;
    Arena arena; /* of the last row */

    /* For records of `schema`: the index of each of the `fields` among its values, or -1. */
    const BatchSchema *schema, *fields;
    int *sources;
    bool unrelated;           /* all are -1 */
    GHashTable *well_spelled; /* the schemas that check_spelling() has passed, or NULL */
} RowMaker;

/* `columns` may be NULL. Fails with batch.config. */
bool row_maker_init(RowMaker *maker, const char *columns, GError **error);
bool row_maker_borrow(RowMaker *maker, const Columns *columns, GError **error);
void row_maker_clear(RowMaker *maker);

/* True just once, after an item has lacked the field `missing`. That is null, but it may also be a slip in `columns`,
 * which would otherwise go unnoticed. */
static inline bool row_maker_must_tell_of_missing(RowMaker *maker)
{
    if (G_LIKELY(!maker->missing || maker->missing_logged))
        return false;
    maker->missing_logged = true;
    return true;
}

static inline void row_maker_log_missing(RowMaker *maker, BatchContext *ctx, const char *ref)
{
    if (row_maker_must_tell_of_missing(maker))
        batch_log(ctx, "warning: %s: an item has no field \"%s\", which \"columns\" names; it is written as empty", ref,
                  maker->missing);
}

/* Whether it is a list of rows, as `group-by` makes: of records and tables, at least one of them a reader's. */
bool output_row_is_group(const BatchValue *item);

/* The names of a record's or a map's fields. Lists and scalars have none. */
const BatchSchema *output_row_fields(const BatchValue *item);

bool row_maker_arrange(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, Row *row, GError **error);

/* Whether the values, one for each column, need no converting or formatting. */
static inline bool row_maker_accepts(const RowMaker *maker, const BatchValue *values)
{
    bool accepted = true;
    for (size_t i = 0; i < maker->columns.count; i++) {
        const Column *column = &maker->columns.items[i];
        accepted &= (column->type == BATCH_TEXT) | ((column->type == values[i].type) & !column->format);
    }
    return accepted;
}

/* Records and maps are matched by name, lists by position, and a scalar is a list of one. `fields` are those of the
 * maker's columns if it has any, and other fields are then left out; otherwise they are an error. With no fields at
 * all, a list keeps its length. The row is lent until the next call. Fails with batch.data.value. */
static inline bool row_maker_make(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, Row *row,
                                  GError **error)
{
    if (item->type != BATCH_RECORD || item->as.many.schema != fields ||
        (maker->typed && !row_maker_accepts(maker, item->as.many.values)))
        return row_maker_arrange(maker, fields, item, row, error);
    *row = (Row){item->as.many.values, fields->count};
    return true;
}
