#include "worker/executor/remedy.h"

#include "common/fault.h"
#include "common/value.h"
#include "common/view.h"

static const struct {
    BatchMethod on_error, on_skip, on_retry;
    size_t counter; /* in Metrics */
} operations[] = {
    [OPERATION_READ] = {BATCH_ON_READ_ERROR, BATCH_ON_SKIP_READ_ITEM, BATCH_ON_RETRY_READ_EXCEPTION,
                        offsetof(Metrics, read_skip_count)},
    [OPERATION_PROCESS] = {BATCH_ON_PROCESS_ERROR, BATCH_ON_SKIP_PROCESS_ITEM, BATCH_ON_RETRY_PROCESS_EXCEPTION,
                           offsetof(Metrics, process_skip_count)},
    [OPERATION_WRITE] = {BATCH_ON_WRITE_ERROR, BATCH_ON_SKIP_WRITE_ITEM, BATCH_ON_RETRY_WRITE_EXCEPTION,
                         offsetof(Metrics, write_skip_count)},
};

enum { LONGEST_BACK_OFF = 5 * 60 * 1000, MOST_REJECTS_REPORTED = 10 };
enum { PROMPT_RETRIES = 10, FIRST_UNASKED_WAIT = 10, LONGEST_UNASKED_WAIT = 1000 };

BatchValue items_as_list(Session *session, const BatchItem *items, size_t count)
{
    BatchValue list = value_list(&session->chunk, count);
    for (size_t i = 0; i < count; i++)
        list.as.many.values[i] = items[i].value;
    return list;
}

static bool notify(const Remedies *remedies, BatchMethod method, const Mishap *mishap)
{
    if (!listeners_have(remedies->listeners, method))
        return true;
    Arena *arena = &remedies->session->chunk;
    BatchValue *error = ARENA_NEW(arena, BatchValue, 2), *subject = error + 1;
    *error = view_of_message(arena, mishap->fault);
    BatchCall call = {.method = method, .count = 2, .arguments = {subject, error}, mishap->items, mishap->count};
    if (mishap->operation == OPERATION_READ) {
        call.count = 1;
        call.arguments[0] = error;
    } else if (mishap->operation == OPERATION_PROCESS) {
        *subject = mishap->items->value;
    } else {
        *subject = items_as_list(remedies->session, mishap->items, mishap->count);
    }
    return listeners_call(remedies->listeners, &call);
}

static bool accepts(const Remedies *remedies, const JslErrorClasses *classes, const Fault *fault)
{
    return jsl_classes_accept(classes, remedies->session->scope, fault->error_class);
}

static void explain_limit(Fault *fault, const char *attribute, int64_t limit)
{
    g_autofree char *cause = fault->message;
    fault->message = g_strdup_printf("%s\nhint: The %s of %" G_GINT64_FORMAT " is used up.", cause, attribute, limit);
}

/* Counts the skip, if one is left. */
static bool take_skip(const Remedies *remedies, Operation operation)
{
    Session *session = remedies->session;
    uint64_t *counter = &G_STRUCT_MEMBER(uint64_t, session->report->metrics, operations[operation].counter);
    uint64_t limit = (uint64_t)remedies->skip_limit;
    ++*counter;
    bool allowed = remedies->skip_limit == JSL_NO_LIMIT || metrics_skips(session->report->metrics) <= limit;
    if (allowed && remedies->skip_limit != JSL_NO_LIMIT && remedies->limit_is_shared) {
        g_autoptr(Ack) ack = NULL;
        allowed =
            session_confirm(session, &ack) && metrics_skips(session->report->metrics) + ack->skips_elsewhere <= limit;
    }
    *counter -= !allowed;
    return allowed;
}

static Remedy skip(Remedies *remedies, const Mishap *mishap)
{
    const Fault *fault = mishap->fault;
    int first_line = (int)strcspn(fault->message, "\n");
    if (mishap->count > 1)
        batch_log(NULL, "skipped %zu items: %.*s (%s)", mishap->count, first_line, fault->message, fault->error_class);
    else
        batch_log(NULL, "skipped: %.*s (%s)", first_line, fault->message, fault->error_class);
    Report *report = remedies->session->report;
    faults_push(&report->rejects, &report->n_rejects, fault_as_reject(fault, remedies->session->task->inputs),
                MOST_REJECTS_REPORTED);
    return notify(remedies, operations[mishap->operation].on_skip, mishap) ? REMEDY_SKIP : REMEDY_NONE;
}

static Millis doubled(Millis delay, int times, Millis longest)
{
    for (; times > 0 && 2 * delay <= longest; times--)
        delay *= 2;
    return delay;
}

/* With neither a delay nor a limit, a server that is down would get thousands of calls a second for as long as it is.
 */
static Millis wait_before_retry(const Remedies *remedies, const Fault *fault)
{
    if (remedies->retry_delay)
        return doubled(remedies->retry_delay, remedies->retries_in_a_row, LONGEST_BACK_OFF);
    bool hammers = remedies->retry_limit == JSL_NO_LIMIT && remedies->fruitless_retries >= PROMPT_RETRIES &&
                   g_str_has_prefix(fault->error_class, "batch.transient");
    return hammers ? doubled(FIRST_UNASKED_WAIT, remedies->fruitless_retries - PROMPT_RETRIES, LONGEST_UNASKED_WAIT)
                   : 0;
}

static Remedy retry(Remedies *remedies, const Mishap *mishap)
{
    Session *session = remedies->session;
    const Fault *fault = mishap->fault;
    remedies->retries++;
    batch_log(NULL, "retrying: %.*s (%s)", (int)strcspn(fault->message, "\n"), fault->message, fault->error_class);
    if (!notify(remedies, operations[mishap->operation].on_retry, mishap))
        return REMEDY_NONE;
    remedies->fruitless_retries = mishap->retrying ? remedies->fruitless_retries + 1 : 0;
    Millis delay = wait_before_retry(remedies, fault);
    remedies->retries_in_a_row++;
    /* A stop takes the way of a rollback, so that retries without a limit cannot hold it up. */
    bool go_on = uplink_sleep(session->uplink, (double)delay / 1e3);
    bool in_place = go_on && mishap->may_repeat && accepts(remedies, &session->element->chunk->no_rollback, fault);
    return in_place ? REMEDY_REPEAT : REMEDY_ROLL_BACK;
}

Remedy remedy_choose(Remedies *remedies, const Mishap *mishap)
{
    Session *session = remedies->session;
    const JslChunk *chunk = session->element->chunk;
    Fault *fault = mishap->fault;
    message_replace((void **)&session->last_error, fault);
    if (session_is_interrupted(session, fault))
        return REMEDY_ROLL_BACK;
    if (!notify(remedies, operations[mishap->operation].on_error, mishap))
        return REMEDY_NONE;

    bool skippable = mishap->may_skip && accepts(remedies, &chunk->skippable, fault);
    bool retryable = accepts(remedies, &chunk->retryable, fault);
    bool retry_left = retryable && (remedies->retry_limit == JSL_NO_LIMIT || remedies->retries < remedies->retry_limit);
    if (skippable && (mishap->retrying || !retry_left) && take_skip(remedies, mishap->operation))
        return skip(remedies, mishap);
    if (retry_left && !session->fenced)
        return retry(remedies, mishap);

    if (skippable)
        explain_limit(fault, "skip-limit", remedies->skip_limit);
    else if (retryable)
        explain_limit(fault, "retry-limit", remedies->retry_limit);
    raise_fault(message_copy(fault));
    return REMEDY_NONE;
}
