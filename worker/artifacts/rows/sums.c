#include "worker/artifacts/rows/sums.h"

#include "common/error.h"
#include "common/totals.h"
#include "common/value.h"
#include "common/value_parse.h"

enum { MOST_COLUMNS = 256 };

bool sums_init(Sums *sums, const char *list, GError **error)
{
    if (!picks_init(&sums->picks, "sum", list, error))
        return false;
    const Columns *columns = &sums->picks.columns;
    sums->totals = value_map(&sums->arena, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        value_map_add(&sums->totals, columns->items[i].name, total_zero());
    return columns->count <= MOST_COLUMNS ||
           fail(error, "batch.config", "the property \"sum\" names more than %d columns", MOST_COLUMNS);
}

void sums_clear(Sums *sums)
{
    picks_clear(&sums->picks);
    arena_clear(&sums->arena);
}

static BatchValue *total_at(const Sums *sums, size_t index)
{
    return &sums->totals.as.many.values[2 * index + 1];
}

bool sums_restore(Sums *sums, const BatchValue *saved)
{
    for (size_t i = 0; i < sums->picks.columns.count; i++) {
        const BatchValue *total = saved ? batch_lookup(saved, sums->picks.columns.items[i].name) : NULL;
        if (saved && (!total || !total_is_number(total)))
            return false;
        *total_at(sums, i) = total ? *total : total_zero();
    }
    return true;
}

/* A float counts as the digits that it prints with, since the sum of floats depends on how they are partitioned. */
static bool make_exact(const Sums *sums, const BatchValue *value, BatchValue *exact, GError **error)
{
    char room[SCALAR_TEXT_ROOM];
    if (value->type == BATCH_FLOAT)
        return scalar_parse(BATCH_DECIMAL, (BatchBytes){room, (size_t)(scalar_format(value, room) - room)}, exact,
                            error);
    if (value->type != BATCH_TEXT)
        return fail(error, "batch.data.value", "it is %s", value_type_name(value->type));
    BatchBytes text = text_trim((BatchBytes){value->as.text, value->length});
    *exact = total_zero();
    if (!text.size ||
        scalar_parse_as(&(Notation){.point_may_group = sums->has_types}, BATCH_DECIMAL, text, exact, NULL))
        return true;
    return fail(error, "batch.data.value", "it is the text \"%.*s\"%s", (int)MIN(text.size, 40), text.data,
                sums->has_types ? "\nhint: Give the column a type in the property \"columns\"." : "");
}

static bool add(const Sums *sums, const BatchValue *value, BatchValue *total, GError **error)
{
    BatchValue exact;
    if (value->type == BATCH_NULL)
        return true;
    if (!total_is_number(value) && !make_exact(sums, value, &exact, error))
        return false;
    return total_add(total, total_is_number(value) ? value : &exact) ||
           fail(error, "batch.data.value", "the total has more than %d digits", DECIMAL_MAX_DIGITS);
}

bool sums_add(Sums *sums, const BatchValue *row, GError **error)
{
    size_t count = sums->picks.columns.count;
    BatchValue next[MOST_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        next[i] = *total_at(sums, i);
        if (!add(sums, picks_get(&sums->picks, i, row), &next[i], error)) {
            g_prefix_error(error, "column \"%s\" cannot be added up: ", sums->picks.columns.items[i].name);
            return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        *total_at(sums, i) = next[i];
    return true;
}
