#include "worker/artifacts/sql/shape.h"

#include "common/error.h"
#include "common/value_parse.h"
#include "worker/artifacts/sql/queries.h"

bool sql_shape_match(SqlShape *shape, const SqlSyntax *syntax, const BatchSchema *source, GError **error)
{
    shape->source = source;
    shape->picks = g_renew(uint32_t, shape->picks, shape->columns.count);
    for (size_t i = 0; i < shape->columns.count; i++) {
        const char *name = shape->columns.items[i].name;
        uint32_t pick = 0;
        while (pick < source->count && !sql_names_equal(syntax, source->names[pick], name))
            pick++;
        if (pick == source->count) {
            g_autofree char *all = g_strjoinv(", ", (char **)source->names);
            return fail(error, "batch.config",
                        "it has no column \"%s\", which the property \"columns\" names\nhint: Its columns are: %s.",
                        name, all);
        }
        shape->picks[i] = pick;
    }
    return true;
}

void sql_shape_clear(SqlShape *shape)
{
    columns_clear(&shape->columns);
    g_free(shape->picks);
}

const BatchSchema *sql_shape_fields(const SqlShape *shape)
{
    return shape->columns.count ? shape->columns.schema : shape->source;
}

static bool convert(const Column *column, BatchContext *ctx, const BatchValue *stored, BatchValue *value,
                    GError **error)
{
    if (!column->typed || stored->type == column->type || stored->type == BATCH_NULL) {
        *value = sql_value_in_chunk(ctx, stored);
        return true;
    }
    char room[SCALAR_TEXT_ROOM];
    bool is_string = stored->type == BATCH_TEXT || stored->type == BATCH_BYTES;
    BatchValue text = is_string ? batch_text(stored->as.text, stored->length)
                                : batch_text(room, (size_t)(scalar_format(stored, room) - room));
    if (column->type == BATCH_TEXT || text.length == 0) {
        *value = column->type == BATCH_TEXT ? sql_value_in_chunk(ctx, &text) : (BatchValue){0};
        return true;
    }
    Notation notation = {.date_format = is_string ? column->format : NULL};
    return scalar_parse_as(&notation, column->type, (BatchBytes){text.as.text, text.length}, value, error);
}

bool sql_shape_row(const SqlShape *shape, BatchContext *ctx, const BatchValue *row, BatchItem *item, GError **error)
{
    if (shape->columns.count == 0) {
        sql_record_in_chunk(ctx, shape->source, row, &item->value);
        return true;
    }
    BatchValue *values = batch_record(ctx, shape->columns.schema, &item->value);
    for (size_t i = 0; i < shape->columns.count; i++) {
        if (convert(&shape->columns.items[i], ctx, &row[shape->picks[i]], &values[i], error))
            continue;
        g_prefix_error(error, "column \"%s\": ", shape->columns.items[i].name);
        sql_record_in_chunk(ctx, shape->source, row, &item->value);
        *item = (BatchItem){.raw = batch_format(ctx, &item->value)};
        return false;
    }
    return true;
}
