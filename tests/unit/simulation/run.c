/* A run of a step or partition, as worker/executor/run.c and commit.c have it. */
#include "common/limits.h"
#include "tests/unit/simulation/attempt.h"
#include "tests/unit/simulation/promises.h"

static void next_chunk(Attempt *attempt);

static Share *share_of(const Attempt *attempt)
{
    return attempt->task->shares[0];
}

static Piece *piece_of(const Attempt *attempt)
{
    return &attempt->target->pieces[share_of(attempt)->partition];
}

static void finish(Attempt *attempt)
{
    /* A step that is not partitioned calls its own listeners. */
    if (attempt->step->division == UNDIVIDED && attempt->step->listener)
        executor_raises(attempt);
    SET_MESSAGE(attempt->report->scopes, attempt->task->scopes);
    executor_end(attempt);
}

static Note *collect(unsigned items, uint64_t sequence)
{
    Note *note = message_new(&note__descriptor);
    note->sequence = sequence;
    set_tally(&note->data, (Tally){.count = items});
    return note;
}

static void end_batchlet(Attempt *attempt)
{
    Report *report = attempt->report;
    if (attempt->stopping)
        report->state = REPORT__STATE__STOPPED;
    bool done = !executor_raises(attempt) && !attempt->stopping;
    if (attempt->step->analyzer)
        APPEND(report, parting_notes, collect(done, 0));
    finish(attempt);
}

static void offer(Attempt *attempt)
{
    SET_MESSAGE(attempt->report->checkpoint, attempt->committed);
    attempt->notes_reported = attempt->committed->sequence;
    attempt->notes_report = attempt->report->number + 1;
}

static void adopt(Attempt *attempt, const Checkpoint *from)
{
    uint64_t step_execution_id = attempt->task->step->step_execution_id;
    SET_MESSAGE(attempt->report->checkpoint, from);
    message_replace((void **)&attempt->committed, from ? message_copy(from) : message_new(&checkpoint__descriptor));
    Checkpoint *committed = attempt->committed;
    if (!from)
        set_tally(&committed->reader, (Tally){.tag = piece_of(attempt)->wipes});
    if (committed->step_execution_id != step_execution_id) {
        committed->finished = false;
        *committed->metrics = (Metrics)METRICS__INIT;
    }
    committed->format = CHECKPOINT_FORMAT;
    committed->plan_hash = share_of(attempt)->plan_hash;
    SET_MESSAGE(attempt->report->metrics, committed->metrics);
}

static bool has_unoffered_commits(const Attempt *attempt)
{
    const Checkpoint *offered = attempt->report->checkpoint;
    return attempt->committed->sequence != (offered ? offered->sequence : 0);
}

/* Claim, confirm, and only then write. */
static void claim(Attempt *attempt, Move next)
{
    Piece *piece = piece_of(attempt);
    PROMISE(piece->row || !share_of(attempt)->checkpoint, "a task names a checkpoint that its target never had");
    PROMISE(!piece->row || piece->row->plan_hash == share_of(attempt)->plan_hash, "a step's plan has changed");
    piece->claimant = attempt->task->attempt;
    attempt->report->claim = REPORT__CLAIM__SETTLED;
    if (piece->row && piece->row->step_execution_id != attempt->task->step->step_execution_id)
        SET_MESSAGE(attempt->report->checkpoint, piece->row);
    executor_ask(attempt, next);
    adopt(attempt, piece->row);
}

static void close_chunks(Attempt *attempt)
{
    if (attempt->step->body == TRANSACTIONAL_WRITER) {
        if (has_unoffered_commits(attempt)) {
            claim(attempt, finish);
            return;
        }
        attempt->report->claim = REPORT__CLAIM__SETTLED;
    } else if (has_unoffered_commits(attempt)) {
        offer(attempt);
    }
    finish(attempt);
}

static void forget_saved_notes(Attempt *attempt)
{
    Checkpoint *committed = attempt->committed;
    while (attempt->heard >= attempt->notes_report && committed->n_notes &&
           committed->notes[0]->sequence <= attempt->notes_reported) {
        message_free(committed->notes[0]);
        memmove(committed->notes, committed->notes + 1, --committed->n_notes * sizeof(Note *));
    }
}

/* After a restart, the last chunk may find nothing left to read. */
static void advance_checkpoint(Attempt *attempt)
{
    Checkpoint *committed = attempt->committed;
    Tally position = tally_of(committed->reader);
    unsigned items = position.count < attempt->step->items;
    position.count += items;
    set_tally(&committed->reader, position);
    committed->sequence++;
    committed->step_execution_id = attempt->task->step->step_execution_id;
    committed->finished = position.count == attempt->step->items;
    committed->metrics->read_count += items;
    committed->metrics->write_count += items;
    committed->metrics->commit_count++;
    if (attempt->step->analyzer)
        APPEND(committed, notes, collect(items, committed->sequence));
    SET_MESSAGE(attempt->report->metrics, committed->metrics);
}

static void write_item(Attempt *attempt)
{
    uint64_t item = attempt->committed ? tally_of(attempt->committed->reader).count : 0;
    if (item == attempt->step->items)
        return;
    Piece *piece = piece_of(attempt);
    trace("%s writes item " ID " of partition %u of %s", attempt->worker->client.process.name, item,
          share_of(attempt)->partition, attempt->step->id);
    promises_check_write(attempt, piece, item);
    piece->writes[item]++;
    piece->written_in[item] = attempt->task->step->step_execution_id;
}

static void commit(Attempt *attempt)
{
    Body body = attempt->step->body;
    Piece *piece = piece_of(attempt);
    if (body == TRANSACTIONAL_WRITER) {
        attempt->report->claim = REPORT__CLAIM__IN_DOUBT;
        if (piece->claimant != attempt->task->attempt) {
            claim(attempt, next_chunk);
            return;
        }
        write_item(attempt);
    }
    advance_checkpoint(attempt);
    if (body == TRANSACTIONAL_WRITER)
        SET_MESSAGE(piece->row, attempt->committed);
    if (body == PLAIN_WRITER || one_in(2) || (body == TRANSACTIONAL_WRITER && attempt->committed->finished))
        offer(attempt);
    if (body == PLAIN_WRITER) {
        executor_ask(attempt, next_chunk);
        return;
    }
    if (!has_unoffered_commits(attempt) || one_in(2))
        executor_send(attempt);
    executor_then(attempt, 0, next_chunk);
}

static void process_chunk(Attempt *attempt)
{
    if (executor_holds(attempt, process_chunk))
        return;
    if (executor_raises(attempt)) {
        close_chunks(attempt);
        return;
    }
    if (attempt->step->body == PLAIN_WRITER)
        write_item(attempt);
    attempt->target->staged |= attempt->step->body == STAGED_WRITER && promises_attempt_stands(attempt);
    executor_then(attempt, 2, commit);
}

static void next_chunk(Attempt *attempt)
{
    forget_saved_notes(attempt);
    if (!attempt->committed->finished && attempt->stopping)
        attempt->report->state = REPORT__STATE__STOPPED;
    if (attempt->committed->finished || attempt->stopping)
        close_chunks(attempt);
    else
        executor_then(attempt, attempt->step->pace, process_chunk);
}

static void run_body(Attempt *attempt)
{
    CLEAR_MESSAGES(attempt->report, declarations);
    if (attempt->report->error || attempt->stopping) {
        attempt->report->state = REPORT__STATE__STOPPED;
        finish(attempt);
    } else if (attempt->step->body == BATCHLET) {
        write_item(attempt);
        executor_then(attempt, 3 * attempt->step->pace, end_batchlet);
    } else if (attempt->step->body == TRANSACTIONAL_WRITER) {
        claim(attempt, next_chunk);
    } else {
        adopt(attempt, share_of(attempt)->checkpoint);
        next_chunk(attempt);
    }
}

static void declare_target(Attempt *attempt)
{
    const StepModel *step = attempt->step;
    const Goal *goal = goal_of(attempt->task->inputs);
    Report *report = attempt->report;
    report->stages_files = step->body == STAGED_WRITER;
    report->writer_kind = report->stages_files ? WRITER_KIND__STAGED : WRITER_KIND__TRANSACTIONAL;
    Declaration *declared = message_new(&declaration__descriptor);
    declared->kind = report->stages_files ? DECLARATION__KIND__OUTPUT_FILE
                     : step->local_target ? DECLARATION__KIND__LOCAL_TARGET
                                          : DECLARATION__KIND__TARGET;
    g_autofree char *path = g_strdup_printf("/%s/%s/%u", goal->job->id, step->id, step->shared_file ? 0 : goal->number);
    set_string(&declared->property, "target");
    set_string(&declared->value, path);
    APPEND(report, declarations, declared);
}

void perform_run(Attempt *attempt)
{
    attempt->report->metrics = message_new(&metrics__descriptor);
    if (attempt->step->body >= STAGED_WRITER)
        declare_target(attempt);
    if (worker_clock(attempt->worker) < attempt->task->permitted_until)
        run_body(attempt);
    else
        executor_ask(attempt, run_body);
}
