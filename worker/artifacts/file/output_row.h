/* output_row.h: any item as a row, with a value for each column of a file. */
#pragma once
#include "common/arena.h"
#include "worker/artifacts/columns.h"

typedef struct {
    const BatchValue *values;
    size_t count;
} Row;

/* All zeros has no `columns` property, and follows the fields that it is given. */
typedef struct {
    Columns columns;
    bool typed;          /* some column is */
    const char *missing; /* the first of `columns` that an item lacked, or NULL */
    Arena arena;         /* of the last row */

    /* For records of `schema`: the index of each of the `fields` among its values, or -1. */
    const BatchSchema *schema, *fields;
    int *sources;
    bool unrelated; /* all are -1 */
} RowMaker;

/* `columns` may be NULL. Fails with batch.config. */
bool row_maker_init(RowMaker *maker, const char *columns, GError **error);
void row_maker_clear(RowMaker *maker);

/* The names of a record's or a map's fields. Lists and scalars have none. */
const BatchSchema *output_row_fields(const BatchValue *item);

bool row_maker_arrange(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, Row *row, GError **error);

/* Records and maps are matched by name, lists by position, and a scalar is a list of one. `fields` are those of the
 * maker's columns if it has any, and other fields are then left out; otherwise they are an error. With no fields at
 * all, a list keeps its length. The row is lent until the next call. Fails with batch.data.value. */
static inline bool row_maker_make(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, Row *row,
                                  GError **error)
{
    if (item->type != BATCH_RECORD || item->as.many.schema != fields || maker->typed)
        return row_maker_arrange(maker, fields, item, row, error);
    *row = (Row){item->as.many.values, fields->count};
    return true;
}
