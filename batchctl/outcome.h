/* outcome.h: how a command ends. The class of its error decides the exit code.
 * Functions in this folder look at the errors that they pass on, so their GError argument is never NULL. */
#pragma once
#include "common/error.h"
#include "common/program.h"

/* Beside EXIT_SUCCESS and EXIT_USAGE. */
enum {
    EXIT_JOB_FAILED = 1,
    EXIT_JOB_STOPPED = 3,
    EXIT_REFUSED = 4,
    EXIT_UNREACHABLE = 5,
    EXIT_ALREADY_COMPLETED = 6,
    EXIT_INTERRUPTED = 130,
};

#define ERROR_USAGE "batch.config"
#define ERROR_REFUSED "batch.refused"
#define ERROR_CONFLICT "batch.refused.conflict"
#define ERROR_COMPLETED "batch.completed"
#define ERROR_UNREACHABLE "batch.unreachable"
#define ERROR_NOT_RUNNING "batch.unreachable.not-running"
#define ERROR_INTERRUPTED "batch.interrupted"

static inline bool error_is(const GError *error, const char *wanted)
{
    return error && error_class_match(wanted, error_class(error)) >= 0;
}
