#include "worker/artifacts/rows/grouping.h"

#include "common/value.h"

static bool has_same_key(Grouping *grouping, const BatchValue *row)
{
    for (size_t i = 0; i < grouping->picks.columns.count; i++)
        if (!value_equal(&grouping->key[i], picks_get(&grouping->picks, i, row)))
            return false;
    return true;
}

bool grouping_step(Grouping *grouping, const BatchValue *row)
{
    if (grouping->key && has_same_key(grouping, row))
        return false;
    arena_reset(&grouping->arena);
    grouping->key = ARENA_NEW(&grouping->arena, BatchValue, grouping->picks.columns.count);
    for (size_t i = 0; i < grouping->picks.columns.count; i++)
        grouping->key[i] = value_copy(&grouping->arena, picks_get(&grouping->picks, i, row));
    return true;
}

void grouping_reset(Grouping *grouping)
{
    grouping->key = NULL;
}

void grouping_clear(Grouping *grouping)
{
    picks_clear(&grouping->picks);
    arena_clear(&grouping->arena);
}
