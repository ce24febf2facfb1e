/* What follows a step's chunks: sealing its targets, and publishing or discarding its staged outputs. */
#include "common/collections.h"
#include "common/value.h"
#include "worker/executor/checkpoint.h"
#include "worker/executor/instance.h"
#include "worker/executor/tasks.h"

/* One staged output, and the partitions that wrote to it. */
typedef struct {
    Instance *instance;
    size_t position_index; /* within a checkpoint's outputs */
    GPtrArray *shares;
} Output;

static void output_free(void *data)
{
    Output *output = data;
    instance_free(output->instance);
    g_ptr_array_unref(output->shares);
    g_free(output);
}

/* Leaves `instance` NULL for a script. */
static bool create_compiled(Session *session, const JslArtifact *model, const Share *share, Instance **instance)
{
    g_autoptr(JslScope) scope = session_share_scope(session, share);
    if (instance_is_script(session, model, scope))
        return true;
    bool writer = model == session->element->chunk->writer;
    *instance = writer ? instance_new_in_chunk(session, model, scope) : instance_new(session, model, scope);
    return *instance != NULL;
}

/* Partitions whose properties lead to the same file share one Output. */
static bool add_outputs(Session *session, const JslArtifact *model, size_t position_index, GPtrArray *outputs)
{
    g_autoptr(GHashTable) by_file = g_hash_table_new(g_str_hash, g_str_equal);
    Output *output = NULL;
    for (size_t i = 0; i < session->task->n_shares; i++) {
        Share *share = session->task->shares[i];
        if (!output || output->instance->per_partition) {
            g_autoptr(Instance) instance = NULL;
            if (!create_compiled(session, model, share, &instance))
                return false;
            if (!instance || !instance->artifact.staged)
                continue;
            char *file = instance->output ? instance->output : "";
            output = g_hash_table_lookup(by_file, file);
            if (!output) {
                output = g_new(Output, 1);
                *output = (Output){g_steal_pointer(&instance), position_index, g_ptr_array_new()};
                g_hash_table_insert(by_file, file, output);
                g_ptr_array_add(outputs, output);
            }
        }
        g_ptr_array_add(output->shares, share);
    }
    return true;
}

/* The writer's come last, so that whoever waits for its file finds the rejects there too. */
static bool for_each_output(Session *session, bool (*action)(Session *, const Output *))
{
    if (!session->element->chunk)
        return true;
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(output_free);
    size_t staged_listeners = 0;
    FOR_EACH (const JslArtifact, listener, session->element->listeners) {
        guint before = outputs->len;
        if (!add_outputs(session, listener, 1 + staged_listeners, outputs))
            return false;
        staged_listeners += outputs->len > before;
    }
    if (!add_outputs(session, session->element->chunk->writer, 0, outputs))
        return false;
    FOR_EACH (const Output, output, outputs)
        if (!action(session, output))
            return false;
    return true;
}

static bool publish(Session *session, const Output *output)
{
    BatchPiece *pieces = ARENA_NEW(&session->chunk, BatchPiece, output->shares->len);
    FOR_EACH (const Share, share, output->shares) {
        pieces[share_index] = (BatchPiece){.settled = !share->ever_lost};
        g_autoptr(GError) error = NULL;
        if (!value_unpack(&session->chunk, checkpoint_output(share->checkpoint, output->position_index),
                          &pieces[share_index].position, &error))
            return raise_error(error);
    }
    Instance *instance = output->instance;
    if (instance->artifact.staged->publish(instance->self, instance, pieces, output->shares->len))
        return true;
    FOR_EACH (const Share, share, output->shares)
        if (pieces[share_index].damaged)
            APPEND(session->report, damaged, share->partition);
    return false;
}

static bool seal(Session *session, const Output *output)
{
    const BatchStaged *staged = output->instance->artifact.staged;
    return !staged->seal || staged->seal(output->instance->self, output->instance);
}

static bool discard(Session *session, const Output *output)
{
    const BatchStaged *staged = output->instance->artifact.staged;
    return !staged->discard || staged->discard(output->instance->self, output->instance);
}

bool task_publish(Session *session)
{
    return for_each_output(session, publish);
}

bool task_discard(Session *session)
{
    return for_each_output(session, discard);
}

/* Taking the row stops a lost attempt from committing, and shows how far it really came. */
static bool take_row(Session *session, const Share *share, Plan *sealed)
{
    g_autoptr(Instance) writer = NULL;
    session->attempt.partition = share->partition;
    if (!create_compiled(session, session->element->chunk->writer, share, &writer))
        return false;
    g_autoptr(Checkpoint) stored = NULL;
    if (writer && writer->artifact.transactional && !checkpoint_claim(writer, share, false, &stored))
        return false;
    Share *found = message_new(&share__descriptor);
    found->partition = share->partition;
    found->checkpoint = g_steal_pointer(&stored);
    APPEND(sealed, shares, found);
    return true;
}

bool task_seal(Session *session)
{
    session->report->plan = message_new(&plan__descriptor);
    for (size_t i = 0; session->element->chunk && i < session->task->n_shares; i++) {
        const Share *share = session->task->shares[i];
        if (!share->completed && !take_row(session, share, session->report->plan))
            return false;
    }
    return for_each_output(session, seal);
}
