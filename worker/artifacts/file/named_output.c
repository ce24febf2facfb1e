#include "worker/artifacts/file/named_output.h"

#include "worker/artifacts/builtin.h"

static bool asks_for_text(const Column *column)
{
    return column->typed && column->type == BATCH_TEXT;
}

bool named_output_init(NamedOutput *named, BatchContext *ctx)
{
    *named = (NamedOutput){.ctx = ctx};
    g_autoptr(GError) error = NULL;
    if (!row_maker_init(&named->rows, batch_property(ctx, "columns"), &error))
        return builtin_fail(ctx, error);
    const Columns *columns = &named->rows.columns;
    for (size_t i = 0; i < columns->count; i++)
        named->has_text_columns |= asks_for_text(&columns->items[i]);
    g_autofree char *described = columns_describe(columns);
    batch_declare(ctx, BATCH_TARGET, "columns", described);
    return true;
}

void named_output_clear(NamedOutput *named)
{
    row_maker_clear(&named->rows);
}

/* In a flat file everything is text, but here a column that says so has to be made so. */
static Row with_text_columns(const NamedOutput *named, Row row)
{
    BatchValue *values = batch_alloc(named->ctx, row.count * sizeof *values);
    for (size_t i = 0; i < row.count; i++) {
        values[i] = row.values[i];
        if (asks_for_text(&named->rows.columns.items[i]) && values[i].type != BATCH_NULL &&
            values[i].type != BATCH_TEXT) {
            BatchBytes text = batch_format(named->ctx, &values[i]);
            values[i] = batch_text(text.data, text.size);
        }
    }
    return (Row){values, row.count};
}

bool named_output_shape(NamedOutput *named, const BatchValue *item, BatchValue *shaped, GError **error)
{
    const BatchSchema *fields = named->rows.columns.schema;
    if (!fields) {
        *shaped = *item;
        return true;
    }
    Row row;
    if (!row_maker_make(&named->rows, fields, item, &row, error))
        return false;
    if (row_maker_must_tell_of_missing(&named->rows))
        batch_log(named->ctx, "warning: an item has no field \"%s\", which \"columns\" names; it is written as null",
                  named->rows.missing);
    if (named->has_text_columns)
        row = with_text_columns(named, row);
    *shaped = batch_value(BATCH_RECORD, 0, fields->count, (uintptr_t)row.values, (intptr_t)fields);
    return true;
}
