#include "worker/artifacts/sql/records.h"

#include <string.h>

#include "common/error.h"
#include "common/value.h"

/* Gives their number. */
static size_t rows_of(const BatchItem *item, const BatchValue **rows)
{
    bool is_group = item->value.type == BATCH_LIST && item->value.length > 0;
    *rows = is_group ? item->value.as.many.values : &item->value;
    return is_group ? item->value.length : 1;
}

bool sql_item_is_plain(const BatchItem *item)
{
    const BatchValue *rows = NULL;
    for (size_t i = 0, count = rows_of(item, &rows); i < count; i++)
        if (rows[i].type != BATCH_RECORD)
            return false;
    return true;
}

static BatchValue record_of_map(Arena *arena, const BatchValue *map)
{
    uint32_t count = map->length / 2;
    const char **names = ARENA_NEW(arena, const char *, count);
    BatchValue *values = ARENA_NEW(arena, BatchValue, count);
    for (size_t i = 0; i < count; i++) {
        const BatchValue *key = &map->as.many.values[2 * i];
        if (key->type != BATCH_TEXT || key->length == 0 || memchr(key->as.text, '\0', key->length))
            return (BatchValue){0};
        names[i] = arena_copy(arena, key->as.text, key->length);
        values[i] = key[1];
    }
    return (BatchValue){
        .type = BATCH_RECORD, .scale = 1, .length = count, .as.many = {values, batch_schema(names, count)}};
}

static void add_row(SqlRecords *records, const BatchValue *row)
{
    BatchValue *record = &records->records[records->count++];
    *record = row->type == BATCH_MAP ? record_of_map(&records->arena, row) : *row;
    if (record->type != BATCH_RECORD || record->length == 0) {
        *record = (BatchValue){0};
        records->all_good = false;
    }
}

void sql_records_take(SqlRecords *records, const BatchItem *items, size_t count)
{
    arena_reset(&records->arena);
    const BatchValue *rows = NULL;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += rows_of(&items[i], &rows);
    records->items = items;
    records->records = ARENA_NEW(&records->arena, BatchValue, total);
    records->starts = ARENA_NEW(&records->arena, size_t, count + 1);
    records->starts[0] = records->count = 0;
    records->all_good = true;
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0, length = rows_of(&items[i], &rows); row < length; row++)
            add_row(records, &rows[row]);
        records->starts[i + 1] = records->count;
    }
}

bool sql_records_check(const SqlRecords *records, size_t first, size_t count, GError **error)
{
    for (size_t i = first; !records->all_good && i < first + count; i++) {
        const BatchValue *rows = NULL;
        for (size_t row = 0, length = rows_of(&records->items[i], &rows); row < length; row++)
            if (records->records[records->starts[i] + row].type == BATCH_NULL)
                return fail(error, "batch.data.value", "the item is %s%s, but a row needs one or more named fields",
                            rows == &records->items[i].value ? "" : "a list that holds ",
                            value_type_name(rows[row].type));
    }
    return true;
}
