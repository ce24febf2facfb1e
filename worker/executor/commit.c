#include "worker/executor/commit.h"

#include <errno.h>
#include <stdio.h>

#include "common/collections.h"
#include "common/fault_point.h"
#include "common/limits.h"
#include "common/value.h"

enum {
    REPORT_INTERVAL = 100,
    /* Short at first, so that even an attempt that is soon lost has made progress. */
    FIRST_SYNC_INTERVAL = 250,
    LONGEST_SYNC_INTERVAL = 2000,
    /* Unsaved notes go into every checkpoint, so they must not pile up. */
    MOST_NOTES = 128,
};

static bool too_large(void)
{
    return batch_fail(NULL, "batch.limit", "the checkpoint exceeds the limit of %zu MiB",
                      MAX_CHECKPOINT_SIZE / MEBIBYTE);
}

Note *collect(Instance *collector)
{
    BatchValue data;
    if (!instance_invoke(collector, BATCH_COLLECT_PARTITION_DATA, &data))
        return NULL;
    Binary packed = value_pack(&collector->session->chunk, &data);
    if (packed.len > MAX_CHECKPOINT_SIZE) {
        too_large();
        return NULL;
    }
    Note *note = message_new(&note__descriptor);
    set_binary(&note->data, packed.data, packed.len);
    return note;
}

/* The message lends from the committer and from the chunk's memory. */
static bool describe(Committer *committer, Snapshot *snapshot, Checkpoint *checkpoint)
{
    Session *session = committer->session;
    Arena *arena = &session->chunk;
    bool next = snapshot == committer->next;
    checkpoint__init(checkpoint);
    checkpoint->format = CHECKPOINT_FORMAT;
    checkpoint->sequence = snapshot->sequence;
    checkpoint->step_execution_id = session->task->step->step_execution_id;
    checkpoint->plan_hash = session->share->plan_hash;
    checkpoint->finished = snapshot->finished;
    checkpoint->metrics = &snapshot->metrics;
    checkpoint->scopes = next && committer->next_scopes ? committer->next_scopes : committer->scopes;
    checkpoint->reader = value_pack(arena, &snapshot->reader);
    checkpoint->totals = value_pack(arena, &snapshot->totals);
    checkpoint->has_totals = checkpoint->totals.len > 0;
    checkpoint->n_outputs = committer->cast->outputs->len;
    checkpoint->outputs = ARENA_NEW(arena, Binary, checkpoint->n_outputs);
    for (size_t i = 0; i < checkpoint->n_outputs; i++)
        checkpoint->outputs[i] = value_pack(arena, &snapshot->outputs[i]);
    checkpoint->notes = ARENA_NEW(arena, Note *, committer->notes->len + 1);
    FOR_EACH (Note, note, committer->notes)
        checkpoint->notes[checkpoint->n_notes++] = note;
    if (next && committer->next_note)
        checkpoint->notes[checkpoint->n_notes++] = committer->next_note;
    return protobuf_c_message_get_packed_size(&checkpoint->base) <= MAX_CHECKPOINT_SIZE || too_large();
}

bool committer_begin(Committer *committer, Session *session, const Cast *cast)
{
    Millis now = clock_monotonic();
    *committer = (Committer){.session = session,
                             .cast = cast,
                             .transactional = cast->writer->artifact.transactional,
                             .committed = &committer->snapshots[0],
                             .next = &committer->snapshots[1],
                             .scopes = message_new(&scopes__descriptor),
                             .notes = g_ptr_array_new_with_free_func(message_free),
                             .next_sync = now + FIRST_SYNC_INTERVAL,
                             .sync_interval = FIRST_SYNC_INTERVAL};
    return committer_resume(committer);
}

void committer_drop_prepared(Committer *committer)
{
    g_clear_pointer(&committer->next_scopes, message_free);
    g_clear_pointer(&committer->next_note, message_free);
}

void committer_clear(Committer *committer)
{
    committer_drop_prepared(committer);
    arena_clear(&committer->snapshots[0].arena);
    arena_clear(&committer->snapshots[1].arena);
    message_free(committer->scopes);
    message_free(committer->first_scopes);
    g_ptr_array_unref(committer->notes);
}

static bool open_reader(Committer *committer)
{
    Instance *reader = committer->cast->reader;
    BatchValue range;
    g_autoptr(GError) error = NULL;
    if (!value_unpack(&committer->session->chunk, committer->session->share->range, &range, &error))
        return raise_error(error);
    committer->reader_open = true;
    return !reader->artifact.reader->open ||
           reader->artifact.reader->open(reader->self, reader, &range, &committer->committed->reader);
}

static bool open_outputs(Committer *committer)
{
    FOR_EACH (Instance, output, committer->cast->outputs) {
        const BatchWriter *writer = output->artifact.writer;
        committer->outputs_open++;
        if (writer->open && !writer->open(output->self, output, &committer->committed->outputs[output_index]))
            return false;
    }
    return true;
}

static bool follow_predecessor(Committer *committer)
{
    Session *session = committer->session;
    Instance *writer = committer->cast->writer;
    const BatchStaged *staged = writer->artifact.staged;
    if (!session->task->has_predecessor || !staged || !staged->follow)
        return true;
    BatchValue position;
    g_autoptr(GError) error = NULL;
    if (!value_unpack(&session->chunk, session->task->predecessor, &position, &error))
        return raise_error(error);
    return staged->follow(writer->self, writer, &position);
}

bool committer_open(Committer *committer)
{
    return open_reader(committer) && follow_predecessor(committer) && open_outputs(committer);
}

bool committer_reopen(Committer *committer)
{
    return open_outputs(committer) && open_reader(committer);
}

static bool sync_staged(Committer *committer)
{
    FOR_EACH (Instance, output, committer->cast->outputs) {
        const BatchStaged *staged = output->artifact.staged;
        if (staged && staged->sync && !staged->sync(output->self, output)) {
            committer->unsyncable = true;
            return false;
        }
    }
    return true;
}

/* Puts the last commit, which must be synced, in the report. */
static bool offer(Committer *committer)
{
    Checkpoint checkpoint;
    if (!describe(committer, committer->committed, &checkpoint))
        return false;
    SET_MESSAGE(committer->session->report->checkpoint, &checkpoint);
    if (committer->transactional)
        committer->session->report->claim = REPORT__CLAIM__SETTLED;
    committer->durable = true;
    return true;
}

bool committer_revise(Committer *committer)
{
    Instance *writer = committer->cast->writer;
    Snapshot *committed = committer->committed;
    BatchValue position = committed->outputs[0];
    if (!committer->durable || !writer->artifact.revise || !writer->artifact.revise(writer->self, writer, &position))
        return true;
    committed->outputs[0] = value_copy(&committed->arena, &position);
    /* The coordinator passes over a checkpoint whose number it knows. */
    committed->sequence++;
    return offer(committer);
}

static void keep_first_error(bool succeeded, Fault **first)
{
    if (!succeeded && !*first)
        *first = raised_take();
}

bool committer_close(Committer *committer)
{
    Fault *first = NULL;
    if (!committer->durable && !committer->transactional && !committer->unsyncable)
        keep_first_error(sync_staged(committer) && offer(committer), &first);
    while (committer->outputs_open) {
        Instance *output = committer->cast->outputs->pdata[--committer->outputs_open];
        keep_first_error(!output->artifact.writer->close || output->artifact.writer->close(output->self, output),
                         &first);
    }
    Instance *reader = committer->cast->reader;
    if (committer->reader_open && reader->artifact.reader->close)
        keep_first_error(reader->artifact.reader->close(reader->self, reader), &first);
    committer->reader_open = false;
    return !first || raise_fault(first);
}

static bool take_position(Instance *instance, bool (*position)(void *, BatchContext *, BatchValue *), Arena *arena,
                          BatchValue *copy)
{
    BatchValue lent = {0};
    if (position && !position(instance->self, instance, &lent))
        return false;
    *copy = value_copy(arena, &lent);
    return true;
}

bool committer_prepare(Committer *committer, const Metrics *added, bool finished)
{
    Session *session = committer->session;
    const Cast *cast = committer->cast;
    Snapshot *next = committer->next;
    arena_reset(&next->arena);
    next->sequence = committer->committed->sequence + 1;
    next->finished = finished;
    next->metrics = *session->report->metrics;
    next->metrics.read_count += added->read_count;
    next->metrics.write_count += added->write_count;
    next->metrics.filter_count += added->filter_count;
    next->metrics.commit_count++;
    next->outputs = ARENA_NEW(&next->arena, BatchValue, cast->outputs->len);
    if (!take_position(cast->reader, cast->reader->artifact.reader->position, &next->arena, &next->reader))
        return false;
    next->totals = session->totals ? value_copy(&next->arena, session->totals) : (BatchValue){0};
    FOR_EACH (Instance, output, cast->outputs)
        if (!take_position(output, output->artifact.writer->position, &next->arena, &next->outputs[output_index]))
            return false;
    /* What a script or a plugin has written may still lie in a buffer, where a crash would lose it. */
    if (committer_is_plain(committer) && fflush(NULL) != 0)
        return batch_fail(NULL, "batch.io", "cannot write a script's file: %s", g_strerror(errno));

    /* Before the commit, so that what it returns is stored with the chunk that it speaks of. */
    if (cast->collector) {
        message_replace((void **)&committer->next_note, collect(cast->collector));
        if (!committer->next_note)
            return false;
        committer->next_note->sequence = next->sequence;
    }
    if (!session->fields.changed)
        return true;
    if (!committer->next_scopes)
        committer->next_scopes = message_new(&scopes__descriptor);
    return fields_save(&session->fields, committer->next_scopes, EXIT_STATUSES | PERSISTENT_DATA);
}

static bool sync_is_due(const Committer *committer, Millis now)
{
    return now >= committer->next_sync || committer->notes->len >= MOST_NOTES || FAULT_FAILS("sync.due");
}

static BatchCommitted commit_to_target(Committer *committer, const BatchItem *unwritten, size_t count, bool durable)
{
    Session *session = committer->session;
    Instance *writer = committer->cast->writer;
    Checkpoint checkpoint;
    /* The row will name the rejects so far, so they must be on the disk first. */
    if (!sync_staged(committer) || !describe(committer, committer->next, &checkpoint))
        return BATCH_COMMIT_FAILED;
    Binary packed = message_pack_in(&session->chunk, &checkpoint);
    BatchCommit commit = {
        {(const char *)packed.data, packed.len}, durable, committer->next->finished, committer->may_defer && !durable};
    session->report->claim = REPORT__CLAIM__IN_DOUBT;
    FAULT_POINT("commit.synced");
    if (unwritten)
        return committer->transactional->write_and_commit(writer->self, writer, unwritten, count, &commit);
    return committer->transactional->commit(writer->self, writer, &commit) ? BATCH_COMMITTED : BATCH_COMMIT_FAILED;
}

BatchCommitted committer_commit(Committer *committer, const BatchItem *unwritten, size_t count, Millis now)
{
    FAULT_POINT("commit.before");
    bool durable = committer->transactional && (committer->next->finished || sync_is_due(committer, now));
    if (committer->transactional) {
        BatchCommitted result = commit_to_target(committer, unwritten, count, durable);
        if (result != BATCH_COMMITTED)
            return result;
    }
    FAULT_POINT("commit.after");
    Snapshot *done = committer->next;
    committer->next = committer->committed;
    committer->committed = done;
    *committer->session->report->metrics = done->metrics;
    if (committer->next_scopes)
        message_replace((void **)&committer->scopes, g_steal_pointer(&committer->next_scopes));
    if (committer->next_note)
        g_ptr_array_add(committer->notes, g_steal_pointer(&committer->next_note));
    committer->durable = false;
    return !durable || offer(committer) ? BATCH_COMMITTED : BATCH_COMMIT_FAILED;
}

bool committer_commit_late(Committer *committer, BatchBytes taken, size_t refused)
{
    Session *session = committer->session;
    Instance *writer = committer->cast->writer;
    g_autoptr(Checkpoint) stale = checkpoint__unpack(NULL, taken.size, (const uint8_t *)taken.data);
    Checkpoint checkpoint = *stale;
    checkpoint.metrics->write_count -= refused;
    checkpoint.metrics->write_skip_count += refused;
    checkpoint.outputs = ARENA_NEW(&session->chunk, Binary, checkpoint.n_outputs);
    FOR_EACH (Instance, output, committer->cast->outputs) {
        BatchValue position;
        if (!take_position(output, output->artifact.writer->position, &session->chunk, &position))
            return false;
        checkpoint.outputs[output_index] = value_pack(&session->chunk, &position);
    }
    Binary packed = message_pack_in(&session->chunk, &checkpoint);
    BatchCommit commit = {.checkpoint = {(const char *)packed.data, packed.len}};
    return sync_staged(committer) && committer->transactional->commit(writer->self, writer, &commit);
}

static void forget_saved_notes(Committer *committer)
{
    if (uplink_acknowledged(committer->session->uplink) < committer->notes_report)
        return;
    guint saved = 0;
    FOR_EACH (const Note, note, committer->notes)
        saved += note->sequence <= committer->notes_reported;
    g_ptr_array_remove_range(committer->notes, 0, saved);
}

bool committer_report(Committer *committer, Millis now)
{
    Session *session = committer->session;
    bool plain = committer_is_plain(committer);
    if (!committer->transactional && (plain || sync_is_due(committer, now)) &&
        !(sync_staged(committer) && offer(committer)))
        return false;
    if (!committer->durable && now < committer->next_report)
        return true;

    FAULT_POINT("report.before");
    committer->next_report = now + REPORT_INTERVAL;
    if (committer->durable) {
        committer->sync_interval = MIN(2 * committer->sync_interval, LONGEST_SYNC_INTERVAL);
        committer->next_sync = now + committer->sync_interval;
        committer->notes_reported = committer->committed->sequence;
        committer->notes_report = session->report->number + 1;
    }
    if (!plain && !(committer->durable && committer->notes->len >= MOST_NOTES))
        uplink_send(session->uplink, session->report);
    else if (!session_confirm(session, NULL))
        return false;
    FAULT_POINT("report.after");
    forget_saved_notes(committer);
    return true;
}
