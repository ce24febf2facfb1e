/* The way back: finding out what is really committed, at the start, after a rollback and at the end. */
#include "common/fault_point.h"
#include "common/value.h"
#include "worker/executor/checkpoint.h"
#include "worker/executor/commit.h"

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
static bool claim(Committer *committer, Checkpoint **stored)
{
    Session *session = committer->session;
    if (!checkpoint_claim(committer->cast->writer, session->share, session->share->ever_lost, stored))
        return false;
    FAULT_POINT("claim.taken");
    session->claim_lost = false;
    session->report->claim = REPORT__CLAIM__SETTLED;
    /* Our first commit will replace it, and with it the only count of what an earlier execution did last. */
    if (*stored && !is_of_this_execution(committer, *stored))
        SET_MESSAGE(session->report->checkpoint, *stored);
    return session_confirm(session, NULL);
}

bool committer_resume(Committer *committer)
{
    Session *session = committer->session;
    const Checkpoint *known = session->share->checkpoint;
    g_autoptr(Checkpoint) stored = NULL;
    if (!checkpoint_check_format(known) || (committer->transactional && !claim(committer, &stored)))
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

static bool return_to(Committer *committer, const Checkpoint *checkpoint)
{
    SET_MESSAGE(committer->scopes,
                is_of_this_execution(committer, checkpoint) ? checkpoint->scopes : committer->first_scopes);
    return adopt(committer, checkpoint);
}

static bool reload_from_target(Committer *committer)
{
    Instance *writer = committer->cast->writer;
    if (committer->transactional->rollback)
        committer->transactional->rollback(writer->self, writer);
    g_autoptr(Checkpoint) stored = NULL;
    return claim(committer, &stored) && return_to(committer, stored);
}

bool committer_roll_back(Committer *committer)
{
    Session *session = committer->session;
    committer_drop_prepared(committer);
    session->fields.changed = true;
    bool known = !committer->transactional || reload_from_target(committer);
    Metrics *live = session->report->metrics;
    const Metrics *committed = &committer->committed->metrics;
    live->read_count = committed->read_count;
    live->write_count = committed->write_count;
    live->filter_count = committed->filter_count;
    live->commit_count = committed->commit_count;
    /* Where the output rolls back, so does the persistent data, or a running total would count the chunk twice. */
    return (committer_is_plain(committer) || fields_load(&session->fields, committer->scopes, PERSISTENT_DATA)) &&
           known;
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
    if (committer_is_plain(committer))
        return committer_revise(committer);
    if (committer->durable)
        return true;
    /* A claim syncs. A staged writer has had its chance on closing, which has also raised the error. */
    g_autoptr(Checkpoint) stored = NULL;
    if (committer->transactional && claim(committer, &stored))
        return stored && stored->sequence == committer->committed->sequence ? adopt(committer, stored)
                                                                            : fall_back(committer, stored);
    g_autoptr(Checkpoint) reported = message_copy(committer->session->report->checkpoint);
    return fall_back(committer, reported) && !committer->transactional;
}
