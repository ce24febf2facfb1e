#include "worker/executor/session.h"
#include "common/fault_point.h"

JslScope *session_share_scope(const Session *session, const Share *share)
{
    const JslElement *step = session->element;
    if (!step->partition)
        return jsl_scope_enter(session->job_scope, step->properties);
    return jsl_scope_enter_partition(session->job_scope, step, share->partition, share->properties,
                                     share->n_properties);
}

Fault *session_take_interruption(const Session *session)
{
    Fault *fault = raised_take();
    if (session_is_interrupted(session, fault))
        return fault;
    raise_fault(fault);
    return NULL;
}

bool session_give_way(Session *session)
{
    g_autoptr(Fault) interruption = session_take_interruption(session);
    if (interruption)
        session->report->state = REPORT__STATE__STOPPED;
    return interruption != NULL;
}

void session_fail(Session *session)
{
    message_replace((void **)&session->last_error, raised_take());
    if (session->report->error)
        batch_log(NULL, "a further error: %s: %s", session->last_error->error_class, session->last_error->message);
    else
        SET_MESSAGE(session->report->error, session->last_error);
}

bool session_confirm(Session *session, Ack **ack)
{
    FAULT_POINT("attempt.asking");
    /* A stopped step may still claim its row. With that state, the question would be taken for its last report. */
    Report__State state = session->report->state;
    session->report->state = REPORT__STATE__RUNNING;
    g_autoptr(Ack) answer = session->fenced ? NULL : uplink_ask(session->uplink, session->report);
    session->report->state = state;
    if (!answer || answer->verdict == ACK__VERDICT__FENCED) {
        session->fenced = true;
        return batch_fail(NULL, "batch.lost", "this attempt no longer stands");
    }
    if (answer->verdict == ACK__VERDICT__REFUSED)
        return batch_fail(NULL, "batch.config", "%s", answer->refusal);
    FAULT_POINT("attempt.confirmed");
    if (ack)
        *ack = g_steal_pointer(&answer);
    return true;
}
