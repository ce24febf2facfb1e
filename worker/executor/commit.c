#include "worker/executor/commit.h"

#include <stdio.h>

#include "common/collections.h"
#include "common/fault_point.h"
#include "common/limits.h"
#include "common/value.h"
#include "worker/executor/checkpoint.h"

enum {
    REPORT_INTERVAL = 100,
    /* Short at first, so that even an attempt that is soon lost has made progress. */
    FIRST_SYNC_INTERVAL = 250,
    LONGEST_SYNC_INTERVAL = 2000,
    /* Unsaved notes go into every checkpoint, so they must not pile up. */
    MOST_NOTES = 128,
    RECONNECT_PATIENCE = 60000,
    RECONNECT_INTERVAL = 200,
};

static bool is_plain(const Committer *committer)
{
    return committer->session->report->writer_kind == WRITER_KIND__PLAIN;
}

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

static bool is_of_this_execution(const Committer *committer, const Checkpoint *checkpoint)
{
    return checkpoint && checkpoint->step_execution_id == committer->session->task->step->step_execution_id;
}

/* Makes a durable checkpoint, or the very start if there is none, the committed state. */
static bool adopt(Committer *committer, const Checkpoint *checkpoint)
{
    Snapshot *snapshot = committer->committed;
    bool own = is_of_this_execution(committer, checkpoint);
    arena_reset(&snapshot->arena);
    snapshot->sequence = checkpoint ? checkpoint->sequence : 0;
    snapshot->finished = own && checkpoint->finished;
    snapshot->metrics = own ? *checkpoint->metrics : (Metrics)METRICS__INIT;
    snapshot->outputs = ARENA_NEW(&snapshot->arena, BatchValue, committer->cast->outputs->len);
    g_autoptr(GError) error = NULL;
    bool read =
        value_unpack(&snapshot->arena, checkpoint ? checkpoint->reader : (Binary){0}, &snapshot->reader, &error) &&
        value_unpack(&snapshot->arena, checkpoint ? checkpoint->totals : (Binary){0}, &snapshot->totals, &error);
    for (size_t i = 0; read && i < committer->cast->outputs->len; i++)
        read = value_unpack(&snapshot->arena, checkpoint_output(checkpoint, i), &snapshot->outputs[i], &error);

    g_ptr_array_set_size(committer->notes, 0);
    for (size_t i = 0; checkpoint && i < checkpoint->n_notes; i++)
        g_ptr_array_add(committer->notes, message_copy(checkpoint->notes[i]));
    committer->durable = true;
    SET_MESSAGE(committer->session->report->checkpoint, checkpoint);
    return read || raise_error(error);
}

/* Claim, confirm, and only then write: an attempt that was given up must not write under a claim that it took late. */
static bool claim(Committer *committer, bool patient, Checkpoint **stored)
{
    Session *session = committer->session;
    Millis deadline = clock_monotonic() + (patient ? RECONNECT_PATIENCE : 0);
    while (!checkpoint_claim(committer->cast->writer, session->share, stored)) {
        Fault *fault = raised_take();
        /* For a lock, the writer has already waited as long as it was told to. */
        bool transient = g_str_has_prefix(fault->error_class, "batch.transient") &&
                         !g_str_equal(fault->error_class, "batch.transient.lock");
        raise_fault(fault);
        if (!transient || clock_monotonic() >= deadline || !uplink_sleep(session->uplink, RECONNECT_INTERVAL / 1e3))
            return false;
    }
    FAULT_POINT("claim.taken");
    session->claim_lost = false;
    session->report->claim = REPORT__CLAIM__SETTLED;
    /* Our first commit will replace it, and with it the only count of what an earlier execution did last. */
    if (*stored && !is_of_this_execution(committer, *stored))
        SET_MESSAGE(session->report->checkpoint, *stored);
    return session_confirm(session, NULL);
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
    const Checkpoint *known = session->share->checkpoint;
    g_autoptr(Checkpoint) stored = NULL;
    if (!checkpoint_check_format(known) ||
        (committer->transactional && !claim(committer, session->share->ever_lost, &stored)))
        return false;
    const Checkpoint *from = committer->transactional ? stored : known;
    if (!adopt(committer, from))
        return false;
    *session->report->metrics = committer->committed->metrics;

    /* After an orderly end, the task has the persistent data as it was left. After a crash, the checkpoint has. */
    bool own = is_of_this_execution(committer, from);
    bool news = from && (!known || known->sequence != from->sequence);
    if ((own || news) && !fields_load(&session->fields, from->scopes, PERSISTENT_DATA | (own ? EXIT_STATUSES : 0)))
        return false;
    bool saved = fields_save(&session->fields, committer->scopes, EXIT_STATUSES | PERSISTENT_DATA);
    committer->first_scopes = message_copy(committer->scopes);
    return saved;
}

static void drop_prepared(Committer *committer)
{
    g_clear_pointer(&committer->next_scopes, message_free);
    g_clear_pointer(&committer->next_note, message_free);
}

void committer_clear(Committer *committer)
{
    drop_prepared(committer);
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

bool committer_open(Committer *committer)
{
    return open_reader(committer) && open_outputs(committer);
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
    BatchCommit commit = {{(const char *)packed.data, packed.len}, durable, committer->next->finished};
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
    bool plain = is_plain(committer);
    /* What a script has written may still lie in a buffer, where a crash would lose it. */
    if (plain)
        (void)fflush(NULL);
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

static bool return_to(Committer *committer, const Checkpoint *checkpoint)
{
    SET_MESSAGE(committer->scopes,
                is_of_this_execution(committer, checkpoint) ? checkpoint->scopes : committer->first_scopes);
    return adopt(committer, checkpoint);
}

static bool reload_from_target(Committer *committer, bool patient)
{
    Instance *writer = committer->cast->writer;
    if (committer->transactional->rollback)
        committer->transactional->rollback(writer->self, writer);
    g_autoptr(Checkpoint) stored = NULL;
    return claim(committer, patient, &stored) && return_to(committer, stored);
}

bool committer_roll_back(Committer *committer, bool patient)
{
    Session *session = committer->session;
    drop_prepared(committer);
    session->fields.changed = true;
    bool known = !committer->transactional || reload_from_target(committer, patient);
    Metrics *live = session->report->metrics;
    const Metrics *committed = &committer->committed->metrics;
    live->read_count = committed->read_count;
    live->write_count = committed->write_count;
    live->filter_count = committed->filter_count;
    live->commit_count = committed->commit_count;
    /* Where the output rolls back, so does the persistent data, or a running total would count the chunk twice. */
    return (is_plain(committer) || fields_load(&session->fields, committer->scopes, PERSISTENT_DATA)) && known;
}

/* The commits after this checkpoint may be done again, so their counts and persistent data must not outlast them. */
static bool fall_back(Committer *committer, const Checkpoint *checkpoint)
{
    Session *session = committer->session;
    uint64_t rollbacks = session->report->metrics->rollback_count;
    if (!return_to(committer, checkpoint))
        return false;
    *session->report->metrics = committer->committed->metrics;
    session->report->metrics->rollback_count = rollbacks;
    return fields_load(&session->fields, committer->scopes, PERSISTENT_DATA);
}

bool committer_settle(Committer *committer)
{
    if (committer->durable || is_plain(committer))
        return true;
    /* A claim syncs. A staged writer has had its chance on closing, which has also raised the error. */
    g_autoptr(Checkpoint) stored = NULL;
    if (committer->transactional && claim(committer, false, &stored))
        return stored && stored->sequence == committer->committed->sequence ? adopt(committer, stored)
                                                                            : fall_back(committer, stored);
    g_autoptr(Checkpoint) reported = message_copy(committer->session->report->checkpoint);
    return fall_back(committer, reported) && !committer->transactional;
}
