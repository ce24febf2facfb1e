#include "worker/artifacts/rows/grouping.h"

#include "common/error.h"
#include "common/value.h"
#include "worker/artifacts/rows/afresh.h"

static bool has_same_key(Grouping *grouping, const BatchValue *row)
{
    for (size_t i = 0; i < grouping->picks.columns.count; i++)
        if (!value_equal(&grouping->key[i], picks_get(&grouping->picks, i, row)))
            return false;
    return true;
}

static void swap_keys(Grouping *grouping)
{
    BatchValue *key = grouping->key;
    Arena arena = grouping->arena;
    grouping->key = grouping->earlier_key;
    grouping->arena = grouping->earlier_arena;
    grouping->earlier_key = key;
    grouping->earlier_arena = arena;
}

bool grouping_step(Grouping *grouping, const BatchValue *row)
{
    if (grouping->key && has_same_key(grouping, row))
        return false;
    swap_keys(grouping);
    arena_reset(&grouping->arena);
    grouping->key = ARENA_NEW(&grouping->arena, BatchValue, grouping->picks.columns.count);
    for (size_t i = 0; i < grouping->picks.columns.count; i++)
        grouping->key[i] = value_copy(&grouping->arena, picks_get(&grouping->picks, i, row));
    return true;
}

void grouping_step_back(Grouping *grouping)
{
    swap_keys(grouping);
}

BatchValue grouping_save(const Grouping *grouping)
{
    if (!grouping->key)
        return (BatchValue){0};
    return (BatchValue){
        .type = BATCH_LIST, .length = (uint32_t)grouping->picks.columns.count, .as.many.values = grouping->key};
}

void grouping_restore(Grouping *grouping, const BatchValue *saved)
{
    arena_reset(&grouping->arena);
    bool fits = saved->type == BATCH_LIST && saved->length == grouping->picks.columns.count;
    grouping->key = fits ? value_copy(&grouping->arena, saved).as.many.values : NULL;
}

bool grouping_fail_divided(GError **error)
{
    return fail(error, "batch.io",
                "the input has changed so that this row's group would be divided in two\nhint: Put the keys of the "
                "rows around it back as they were, " INPUT_AFRESH);
}

void grouping_reset(Grouping *grouping)
{
    grouping->key = NULL;
}

void grouping_clear(Grouping *grouping)
{
    picks_clear(&grouping->picks);
    arena_clear(&grouping->arena);
    arena_clear(&grouping->earlier_arena);
}
