/* shape.h: makes a query's rows into records, with the names and types that the property `columns` asks for. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/columns.h"
#include "worker/artifacts/sql/syntax.h"

typedef struct {
    Columns columns;           /* none leaves the rows as they are */
    const BatchSchema *source; /* of the rows */
    uint32_t *picks;           /* where each column is in a row */
} SqlShape;

/* Before any row. Fails with batch.config if the rows lack a column. */
bool sql_shape_match(SqlShape *shape, const SqlSyntax *syntax, const BatchSchema *source, GError **error);
void sql_shape_clear(SqlShape *shape);

const BatchSchema *sql_shape_fields(const SqlShape *shape);

/* Gives the item a record in chunk memory. Fails with batch.data.value, and then gives it the row as its raw text. */
bool sql_shape_row(const SqlShape *shape, BatchContext *ctx, const BatchValue *row, BatchItem *item, GError **error);
