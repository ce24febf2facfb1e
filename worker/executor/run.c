/* One run of a step, or of one of its partitions. */
#include "worker/executor/chunk.h"
#include "worker/executor/tasks.h"

static void stop_batchlet(void *batchlet)
{
    if (instance_invoke(batchlet, BATCH_STOP, NULL))
        return;
    g_autoptr(Fault) fault = raised_take();
    batch_log(batchlet, "the batchlet's stop failed: %s", fault->message);
}

static bool process(Session *session, Instance *batchlet)
{
    BatchValue result = {0}, set = {0};
    bool done =
        !uplink_on_stop(session->uplink, stop_batchlet, batchlet) || instance_invoke(batchlet, BATCH_PROCESS, &result);
    if (!uplink_on_stop(session->uplink, NULL, NULL))
        session->report->state = REPORT__STATE__STOPPED;
    if (!done)
        return session_give_way(session);
    return batch_get(batchlet, BATCH_STEP_EXIT_STATUS, &set) &&
           (set.type != BATCH_NULL || batch_set(batchlet, BATCH_STEP_EXIT_STATUS, &result));
}

static bool run_batchlet(Session *session, const Cast *cast)
{
    if (!process(session, cast->batchlet))
        session_fail(session);
    if (!cast->collector)
        return true;
    g_autoptr(Note) note = collect(cast->collector);
    if (note)
        APPEND(session->report, parting_notes, g_steal_pointer(&note));
    return session->report->n_parting_notes > 0;
}

static bool run_body(Session *session, const Cast *cast)
{
    if (uplink_stopping(session->uplink)) {
        session->report->state = REPORT__STATE__STOPPED;
        return true;
    }
    return cast->batchlet ? run_batchlet(session, cast) : chunk_run_all(session, cast);
}

bool task_run(Session *session)
{
    Report *report = session->report;
    bool whole_step = !session_in_partition(session);
    report->metrics = message_new(&metrics__descriptor);
    g_auto(Cast) cast = {0};
    if (!cast_create(&cast, session)) {
        session_fail(session);
        CLEAR_MESSAGES(report, declarations);
    }
    /* Nothing of the job's runs until the coordinator has saved that this attempt may have begun. */
    report->has_repeatable = report->repeatable = cast.batchlet && cast.batchlet->artifact.repeatable;
    bool permitted = !report->repeatable && clock_monotonic() < session->task->permitted_until;
    if (!permitted && !session_confirm(session, NULL))
        session_fail(session);
    CLEAR_MESSAGES(report, declarations);
    if (session->fenced)
        return true;

    if (whole_step && !listeners_notify(&cast.listeners, BATCH_BEFORE_STEP, NULL, NULL))
        session_fail(session);
    if (!report->error && !run_body(session, &cast))
        session_fail(session);
    if (session->fenced)
        return true;
    if (whole_step && !listeners_notify(&cast.listeners, BATCH_AFTER_STEP, NULL, NULL))
        session_fail(session);
    return task_report_scopes(session, EXIT_STATUSES | PERSISTENT_DATA | (whole_step ? JOB_TRANSIENT : 0));
}
