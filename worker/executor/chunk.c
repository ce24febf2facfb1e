#include "worker/executor/chunk.h"

#include <time.h>

#include "common/view.h"
#include "worker/executor/buffer.h"

enum {
    /* Items are read and processed in strides that grow while they are quick, so a stop or a time limit is not late. */
    LONGEST_STRIDE = 128,
    QUICK_STRIDE_MILLIS = 10,
    MOST_RECLAIMS_IN_A_ROW = 5,
};

typedef struct {
    Session *session;
    const Cast *cast;
    JslChunkSettings settings;
    Committer committer;
    Buffer buffer;
    Instance *algorithm;
    bool may_stride;     /* nothing can observe that reading runs ahead of processing */
    bool may_write_late; /* nothing can observe that the write goes out with the commit */
    bool may_defer;      /* nor that a commit ends after the next chunk has begun */
    Fault *held;         /* of a setback, while the artifact that met it unwinds */
    size_t stride, longest_stride;
    size_t one_by_one; /* how many items of a lost chunk are still to be done alone */
    int reclaims_in_a_row;
    Millis now;
} Loop;

/* Good to a few milliseconds, and cheap enough to read for every ten items. */
static Millis coarse_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (Millis)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool have_any(const Listeners *listeners, BatchMethod first, BatchMethod last)
{
    for (BatchMethod method = first; method <= last; method++)
        if (listeners_have(listeners, method))
            return true;
    return false;
}

static Outcome ask_whether_due(Loop *loop, Millis began, bool *due)
{
    const JslChunkSettings *settings = &loop->settings;
    BatchValue ready = {0};
    if (loop->one_by_one)
        *due = true;
    else if (!loop->algorithm)
        *due = (int64_t)loop->buffer.attempts >= settings->item_count ||
               (settings->time_limit && (loop->now - began) / 1000 >= settings->time_limit);
    else if (instance_invoke(loop->algorithm, BATCH_IS_READY_TO_CHECKPOINT, &ready))
        *due = ready.type != BATCH_NULL && (ready.type != BATCH_BOOL || ready.as.integer);
    else
        return FATAL;
    return GO_ON;
}

static Outcome gather(Loop *loop)
{
    Buffer *buffer = &loop->buffer;
    Millis began = loop->now = coarse_clock();
    for (bool due = false; !due;) {
        size_t wanted = 1;
        if (loop->may_stride && !loop->one_by_one)
            wanted = MIN(loop->stride, (size_t)loop->settings.item_count - buffer->attempts);
        Outcome outcome = buffer_fill(buffer, wanted);
        Millis before = loop->now;
        loop->now = coarse_clock();
        loop->stride = loop->now - before <= QUICK_STRIDE_MILLIS ? MIN(2 * loop->stride, loop->longest_stride) : 1;
        if (outcome != GO_ON || (outcome = ask_whether_due(loop, began, &due)) != GO_ON)
            return outcome;
        due |= buffer->ended || uplink_stopping(loop->session->uplink);
    }
    return GO_ON;
}

static Outcome commit(Loop *loop, const BatchItem *unwritten, bool *declined)
{
    Buffer *buffer = &loop->buffer;
    if (!committer_prepare(&loop->committer, &buffer->added, buffer->ended))
        return FATAL;
    BatchCommitted result = committer_commit(&loop->committer, unwritten, buffer->count, loop->now);
    *declined = result == BATCH_COMMIT_DECLINED;
    if (result != BATCH_COMMIT_FAILED)
        return GO_ON;
    return loop->session->claim_lost ? RECLAIM : buffer_commit_failed(buffer);
}

static Outcome write_and_commit(Loop *loop)
{
    Buffer *buffer = &loop->buffer;
    bool declined = true;
    Outcome outcome = GO_ON;
    /* Before the write, since one that paused inside its transaction would lock its successor out of SQLite. */
    uplink_wait_while_paused(loop->session->uplink);
    if (loop->may_write_late && buffer->count) {
        buffer->added.write_count = buffer->count;
        outcome = commit(loop, buffer->items, &declined);
    }
    if (outcome != GO_ON || !declined || (outcome = buffer_catch_up(buffer)) != GO_ON)
        return outcome;
    if (buffer->added.read_count && (outcome = buffer_write(buffer)) != GO_ON)
        return outcome;
    return listeners_notify(&loop->cast->listeners, BATCH_AFTER_CHUNK, NULL, NULL) ? commit(loop, NULL, &declined)
                                                                                   : FATAL;
}

/* For batch_catch_up(). An error belongs to an earlier chunk, so the artifact gets another, and cannot catch this one.
 */
static bool catch_up(void *self)
{
    Loop *loop = self;
    loop->may_defer = loop->committer.may_defer = false;
    if (buffer_catch_up(&loop->buffer) == GO_ON) {
        loop->session->catch_up = NULL;
        return true;
    }
    if (!loop->held && loop->buffer.setback != ROLL_BACK)
        loop->held = raised_take();
    return batch_fail(NULL, BATCH_INTERRUPTED, "an earlier chunk could not be committed");
}

static Outcome run_chunk(Loop *loop)
{
    session_next_chunk(loop->session);
    buffer_empty(&loop->buffer);
    loop->buffer.retrying = loop->one_by_one > 0;
    loop->committer.may_defer = loop->may_defer && !loop->buffer.retrying;
    if (loop->algorithm && !(instance_invoke(loop->algorithm, BATCH_CHECKPOINT_TIMEOUT, NULL) &&
                             instance_invoke(loop->algorithm, BATCH_BEGIN_CHECKPOINT, NULL)))
        return FATAL;
    if (!listeners_notify(&loop->cast->listeners, BATCH_BEFORE_CHUNK, NULL, NULL))
        return FATAL;
    Outcome outcome = gather(loop);
    if (outcome == GO_ON)
        outcome = buffer_settle(&loop->buffer);
    if (loop->held)
        raise_fault(g_steal_pointer(&loop->held));
    if (loop->buffer.setback != GO_ON)
        return loop->buffer.setback;
    return outcome == GO_ON ? write_and_commit(loop) : outcome;
}

static bool after_commit(Loop *loop)
{
    loop->one_by_one -= loop->one_by_one > 0;
    loop->reclaims_in_a_row = 0;
    loop->buffer.remedies.fruitless_retries = 0;
    if (!loop->one_by_one)
        loop->buffer.remedies.retries_in_a_row = 0;
    return committer_report(&loop->committer, loop->now) &&
           (!loop->algorithm || instance_invoke(loop->algorithm, BATCH_END_CHECKPOINT, NULL));
}

static bool tell_of_error(Loop *loop)
{
    BatchValue error = view_of_message(&loop->session->chunk, loop->session->last_error);
    return listeners_notify(&loop->cast->listeners, BATCH_ON_ERROR, &error, NULL);
}

/* The skipped items will be met again, and their rejects have rolled back, so their counts go back too. */
static void forget_skips(Loop *loop)
{
    Metrics *live = loop->session->report->metrics;
    const Metrics *committed = &loop->committer.committed->metrics;
    live->read_skip_count = committed->read_skip_count;
    live->process_skip_count = committed->process_skip_count;
    live->write_skip_count = committed->write_skip_count;
}

static bool may_reclaim(Loop *loop)
{
    if (++loop->reclaims_in_a_row > MOST_RECLAIMS_IN_A_ROW)
        return false;
    g_autoptr(Fault) fault = raised_take();
    batch_log(NULL, "resuming from the target's checkpoint after: %s", fault->message);
    return true;
}

/* A writer may lose its claim while it opens, too. */
static bool open_patiently(Loop *loop, bool (*open)(Committer *))
{
    Committer *committer = &loop->committer;
    while (!open(committer))
        if (!loop->session->claim_lost || !may_reclaim(loop) || !committer_close(committer) ||
            !committer_roll_back(committer))
            return false;
    return true;
}

/* Undoes the chunk, and opens again at the last commit. */
static bool start_over(Loop *loop, bool retry)
{
    Session *session = loop->session;
    if (retry) {
        session->report->metrics->rollback_count++;
        size_t lost = loop->buffer.setback == GO_ON ? loop->buffer.attempts : loop->buffer.earlier_attempts;
        loop->one_by_one = loop->one_by_one ? loop->one_by_one : lost;
    }
    loop->buffer.setback = GO_ON;
    if (!committer_close(&loop->committer) || (retry && !tell_of_error(loop))) {
        session_fail(session);
        committer_roll_back(&loop->committer);
        return true;
    }
    if (!committer_roll_back(&loop->committer))
        return false;
    if (session->report->writer_kind != WRITER_KIND__PLAIN)
        forget_skips(loop);
    return open_patiently(loop, committer_reopen);
}

/* The error that ends the step is recorded first, since the calls after it may raise others. */
static void give_up(Loop *loop)
{
    Session *session = loop->session;
    session_fail(session);
    session->catch_up = NULL;
    if (session->fenced)
        return;
    session->report->metrics->rollback_count++;
    committer_close(&loop->committer);
    if (!tell_of_error(loop))
        session_fail(session);
    committer_roll_back(&loop->committer);
}

static bool run_chunks(Loop *loop)
{
    Session *session = loop->session;
    while (!loop->committer.committed->finished && !session->report->error) {
        if (uplink_stopping(session->uplink)) {
            session->report->state = REPORT__STATE__STOPPED;
            break;
        }
        Outcome outcome = run_chunk(loop);
        if (outcome == RECLAIM && !may_reclaim(loop))
            outcome = buffer_commit_failed(&loop->buffer);
        if (outcome == FATAL)
            give_up(loop);
        else if (!(outcome == GO_ON ? after_commit(loop) : start_over(loop, outcome == ROLL_BACK)))
            return false;
    }
    return true;
}

/* A write's error is heard of after later chunks have been processed, which only a file of rejects cannot tell. */
static bool could_notice_deferral(const Instance *instance)
{
    bool hears_of_errors = instance_handles(instance, BATCH_ON_WRITE_ERROR) ||
                           instance_handles(instance, BATCH_ON_SKIP_WRITE_ITEM) ||
                           instance_handles(instance, BATCH_ON_RETRY_WRITE_EXCEPTION);
    return instance && (!instance->artifact.self_contained || instance_handles(instance, BATCH_BEFORE_CHUNK) ||
                        (hears_of_errors && !instance->artifact.staged));
}

static bool configure(Loop *loop)
{
    Session *session = loop->session;
    const Cast *cast = loop->cast;
    const Listeners *listeners = &cast->listeners;
    g_auto(JslStepSettings) step = {0};
    g_autoptr(GError) error = NULL;
    if (!jsl_step_settings(session->element, session->job_scope, &step, &error) ||
        !jsl_chunk_settings(session->element->chunk, session->scope, &loop->settings, &error))
        return raise_error(error);
    loop->buffer.remedies = (Remedies){.session = session,
                                       .listeners = listeners,
                                       .skip_limit = loop->settings.skip_limit,
                                       .retry_limit = loop->settings.retry_limit,
                                       .limit_is_shared = step.auto_mapped,
                                       .retry_delay = step.retry_delay};
    loop->algorithm = loop->settings.custom ? cast->algorithm : NULL;

    bool independent = cast->reader->artifact.reader->independent;
    const BatchTransactional *transactional = cast->writer->artifact.transactional;
    loop->may_stride = independent && !loop->algorithm && !have_any(listeners, BATCH_BEFORE_READ, BATCH_AFTER_READ) &&
                       !have_any(listeners, BATCH_BEFORE_PROCESS, BATCH_AFTER_PROCESS);
    loop->longest_stride = MAX(LONGEST_STRIDE, cast->processor ? cast->processor->artifact.longest_stride : 0);
    loop->may_write_late = transactional && transactional->write_and_commit && independent && !cast->collector &&
                           !have_any(listeners, BATCH_BEFORE_WRITE, BATCH_AFTER_WRITE) &&
                           !listeners_have(listeners, BATCH_AFTER_CHUNK);
    loop->may_defer = loop->may_write_late && !loop->algorithm && !could_notice_deferral(cast->processor);
    for (guint i = 0; listeners->instances && i < listeners->instances->len; i++)
        loop->may_defer &= !could_notice_deferral(listeners->instances->pdata[i]);
    return true;
}

bool chunk_run_all(Session *session, const Cast *cast)
{
    Loop loop = {.session = session, .cast = cast, .buffer = {.session = session, .cast = cast}, .stride = 1};
    if (!configure(&loop))
        return false;
    Committer *committer = &loop.committer;
    bool begun = committer_begin(committer, session, cast);
    loop.buffer.committer = committer;
    session->catch_up = loop.may_defer ? catch_up : NULL;
    session->catch_up_data = &loop;
    /* A reader may give way to a stop while it opens. */
    if (!(begun && open_patiently(&loop, committer_open) && run_chunks(&loop)) && !session_give_way(session))
        session_fail(session);
    session->catch_up = NULL;
    if (begun && !session->fenced && !committer_close(committer))
        session_fail(session);
    if (begun && !session->fenced && !committer_settle(committer))
        session_fail(session);
    committer_clear(committer);
    g_free(loop.buffer.items);
    return true;
}
