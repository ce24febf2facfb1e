#include "coordinator/relay.h"

#include "common/collections.h"

void relay_arrange(Step *step)
{
    Work *first = g_queue_peek_head(&step->lane.waiting);
    if (!step->record->relay || !first)
        return;
    FOR_EACH (Partition, partition, step->partitions)
        work_hasten(&partition->work);
    work_hasten(first);
}

void relay_hand_on(const Partition *completed)
{
    const Step *step = completed->step;
    guint next = completed->record->info->partition + 1;
    if (step->record->relay && next < step->partitions->len)
        work_hasten(&((Partition *)step->partitions->pdata[next])->work);
}

void relay_describe(const Partition *partition, Task *task)
{
    const PartitionRecord *record = partition->record;
    uint32_t number = record->info->partition;
    if (!partition->step->record->relay || number == 0 || record->share->checkpoint || record->recomputed)
        return;
    const Share *before = ((const Partition *)partition->step->partitions->pdata[number - 1])->record->share;
    task->has_predecessor =
        before->completed && !before->ever_lost && before->checkpoint && before->checkpoint->n_outputs > 0;
    if (task->has_predecessor)
        task->predecessor = before->checkpoint->outputs[0];
}
