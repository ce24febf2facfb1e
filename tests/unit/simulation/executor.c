/* What all of an executor's tasks share, as worker/executor/uplink.c has it. */
#include "tests/unit/simulation/faults.h"
#include "tests/unit/simulation/operator.h"
#include "tests/unit/simulation/promises.h"

enum { ONE_ERROR_IN = 60 };

static void move(void *subject, void *unused)
{
    Attempt *attempt = subject;
    attempt->next(attempt);
}

void executor_then(Attempt *attempt, Millis longest, Move next)
{
    attempt->next = next;
    faults_meet(attempt);
    after(between(0, (unsigned)longest), &attempt->executor, move, attempt, NULL);
}

void executor_begin(Attempt *attempt)
{
    static const Move performers[] = {
        [TASK__KIND__CALL] = perform_call,       [TASK__KIND__ANALYZE] = perform_analyze,
        [TASK__KIND__SPLIT] = perform_split,     [TASK__KIND__RUN] = perform_run,
        [TASK__KIND__SEAL] = perform_seal,       [TASK__KIND__PUBLISH] = perform_publish,
        [TASK__KIND__DISCARD] = perform_discard,
    };
    const Task *task = attempt->task;
    if (task->step) {
        Goal *goal = goal_of(task->inputs);
        attempt->step = job_step(goal->job, task->element);
        attempt->target = target_of(goal, attempt->step, task->generation);
    }
    promises_check_task(task, attempt->step, &attempt->worker->model);
    promises_check_bounds();
    attempt->report = message_new(&report__descriptor);
    attempt->report->attempt = task->attempt;
    executor_then(attempt, LEASE / 50, performers[task->kind]);
}

void executor_send(Attempt *attempt)
{
    attempt->report->number++;
    after(0, &attempt->worker->client.process, attempt_hear_report, attempt, attempt->report);
}

void executor_ask(Attempt *attempt, Move next)
{
    attempt->next = next;
    attempt->report->waiting = true;
    executor_send(attempt);
    attempt->report->waiting = false;
    attempt->awaited = attempt->report->number;
}

bool executor_holds(Attempt *attempt, Move next)
{
    attempt->next = next;
    return attempt->held = attempt->paused;
}

void executor_hear(void *subject, void *heard)
{
    Attempt *attempt = subject;
    const ToExecutor *message = heard;
    const Ack *ack = message->ack;
    attempt->paused = message->paused;
    if (ack && ack->verdict == ACK__VERDICT__FENCED) {
        attempt_kill_executor(attempt);
        return;
    }
    attempt->heard = MAX(attempt->heard, ack ? ack->number : 0);
    attempt->stopping |= ack && ack->verdict == ACK__VERDICT__STOP;
    bool answered = ack && attempt->awaited && ack->number >= attempt->awaited;
    if (answered && ack->verdict == ACK__VERDICT__REFUSED)
        attempt->report->error = fault_new("batch.config", "%s", ack->refusal);
    if (answered || (attempt->held && !attempt->paused)) {
        attempt->awaited = 0;
        attempt->held = false;
        executor_then(attempt, 1, attempt->next);
    }
}

bool executor_raises(Attempt *attempt)
{
    if (world.stormy && goal_of(attempt->task->inputs)->buggy && !attempt->report->error && one_in(ONE_ERROR_IN))
        attempt->report->error = fault_new(ARTIFACT_ERROR, "an artifact has failed");
    return attempt->report->error != NULL;
}

void executor_end(Attempt *attempt)
{
    Report *report = attempt->report;
    if (report->state != REPORT__STATE__LOST && report->error)
        report->state = REPORT__STATE__FAILED;
    else if (report->state == REPORT__STATE__RUNNING)
        report->state = REPORT__STATE__COMPLETED;
    executor_send(attempt);
    attempt->executor.dead = true;
}
