/* promises.h: what must hold, whatever happens. Each check runs in the very event that could break it, and judges by
 * the models and by what is saved, never by the core's memory. */
#pragma once
#include "tests/unit/simulation/attempt.h"

#define ARTIFACT_ERROR "model.artifact"
#define DAMAGE_ERROR "model.damage"

typedef enum {
    BLOW_TO_A_LETTER, /* it can keep a task from its worker */
    BLOW_TO_A_CALL,   /* it can also cost a call to a job-scoped artifact */
    BLOW_TO_A_WORKER, /* it can cost any attempt */
    LONG_ABSENCE,     /* so long that a step which is bound to one host may give up */
} Blow;

void promises_begin(void);

/* What gives an execution cause to end otherwise than COMPLETED. */
void promises_note_blow(Blow blow, Millis length);
void promises_note_request(const Request *request);

/* The coordinator has acknowledged the task's last report. */
void promises_note_recorded(const Task *task);

/* Of the repository: before a record is replaced, once its group is saved, and after each group or new task. */
void promises_check_change(const void *record);
void promises_check_saved(const void *record);
void promises_check_bounds(void);

/* Of the workers and operators, just before each does the thing. */
void promises_check_task(const Task *task, const StepModel *step, const WorkerModel *worker);
void promises_check_write(Attempt *attempt, const Piece *piece, uint64_t item);
void promises_check_open(const Attempt *attempt);
void promises_check_discard(const Attempt *attempt);
void promises_check_response(const Response *response);

/* Whether the repository names it as the attempt of its step or partition. */
bool promises_attempt_stands(const Attempt *attempt);

/* Whether that method of a job-scoped artifact has been called for the step execution. */
bool promises_was_called(const StepRecord *step, const char *method);

/* Now and then: a stop must not be left waiting for a worker. */
void promises_check_stops(void);

/* Once all is quiet. */
void promises_check_leftovers(void);
