#include "tests/unit/simulation/target.h"

static void target_clear(void *data)
{
    Target *target = data;
    for (size_t i = 0; i < MOST_PARTITIONS; i++)
        message_free(target->pieces[i].row);
}

Target *target_of(Goal *goal, const StepModel *step, uint64_t generation)
{
    FOR_EACH (Target, target, goal->targets)
        if (target->step == step && target->generation == generation)
            return target;
    Target *target = WORLD_NEW(Target);
    *target = (Target){.step = step, .generation = generation, .joins = world_list()};
    g_ptr_array_add(goal->targets, world_keep(target, target_clear));
    return target;
}

Tally tally_of(Binary field)
{
    Tally tally = {0};
    if (field.len)
        memcpy(&tally, field.data, sizeof tally);
    return tally;
}

void set_tally(Binary *field, Tally tally)
{
    set_binary(field, &tally, sizeof tally);
}
