/* autoMapper: the step's reader divides its own input. */
#include "common/value.h"
#include "worker/executor/instance.h"
#include "worker/executor/plan.h"
#include "worker/executor/tasks.h"

static bool recall_shares(Session *session, BatchSplit *split, GError **error)
{
    split->count = session->task->n_shares;
    split->shares = split->count ? ARENA_NEW(&session->chunk, BatchShare, split->count) : NULL;
    for (size_t i = 0; i < split->count; i++) {
        const Share *earlier = session->task->shares[i];
        BatchShare *share = &split->shares[i];
        share->completed = earlier->completed;
        if (!value_unpack(&session->chunk, earlier->range, &share->range, error) ||
            !value_unpack(&session->chunk, earlier->checkpoint ? earlier->checkpoint->reader : (Binary){0},
                          &share->position, error))
            return false;
    }
    return true;
}

static Plan *plan_of(Session *session, const BatchSplit *split)
{
    Plan *plan = message_new(&plan__descriptor);
    plan->has_relay = plan->relay = instance_would_follow(session, session->element->chunk->writer, session->scope);
    for (uint32_t i = 0; i < split->count; i++) {
        Share *share = message_new(&share__descriptor);
        Binary range = value_pack(&session->chunk, &split->shares[i].range);
        share->partition = i;
        set_binary(&share->range, range.data, range.len);
        APPEND(plan, shares, share);
    }
    return plan;
}

bool task_split(Session *session)
{
    const JslElement *step = session->element;
    g_autoptr(Instance) mapper = instance_new(session, step->partition->mapper, session->scope);
    g_autoptr(Instance) reader = mapper ? instance_new_in_chunk(session, step->chunk->reader, session->scope) : NULL;
    if (!reader)
        return false;
    if (!reader->artifact.reader || !reader->artifact.reader->split)
        return batch_fail(NULL, "batch.config",
                          "%s:%d: autoMapper needs a reader that can split its input, and this one cannot\n"
                          "hint: Give the step a <plan>, or a mapper of your own.",
                          session->job->file, step->chunk->reader->line);

    BatchSplit split = {.wanted = (size_t)batch_property_count(mapper, "partitions", 0),
                        .slots = MAX(session->task->slots, 1)};
    g_autoptr(GError) error = NULL;
    if (!plan_check_size(split.wanted, &error) || !recall_shares(session, &split, &error))
        return raise_error(error);
    if (!reader->artifact.reader->split(reader->self, reader, &split))
        return session_give_way(session); /* dividing a large input takes long */
    session->report->plan = plan_of(session, &split);
    return true;
}
