/* child.h: a running command. Whatever it waits for, it passes stderr on to the job's log and heeds a stop. */
#pragma once
#include "common/clock.h"
#include "worker/artifacts/command/outlets.h"
#include "worker/artifacts/command/shell.h"

/* The artifact's `command` property. Raises batch.config. The script must be cleared either way. */
bool command_load(BatchContext *ctx, ShellScript *script);

typedef enum {
    CHILD_ALONE = 0,
    CHILD_FED = 1,   /* its stdin is a pipe from us, and not empty */
    CHILD_HEARD = 2, /* its stdout is for us, and not for the log */
} ChildPipes;

typedef struct Child Child;

Child *child_start(BatchContext *ctx, const ShellScript *script, ChildPipes pipes, GError **error);

/* Ends all its processes, if any are left, and waits for that. */
void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

/* What is appended here goes to its stdin during the waits below. */
GString *child_input(Child *child);

/* Waits until something happens, or for a moment. A child that is fed has a short while to finish its item after a
 * stop; then, and for others at once, this fails with BATCH_INTERRUPTED. */
bool child_wait(Child *child, GError **error);

/* How long ago it last got input or gave output. Once that exceeds its timeout, if it has one, the waits fail. */
Millis child_silence(const Child *child);
void child_set_timeout(Child *child, Millis timeout);

/* Whether all its processes have ended, and all that they printed has arrived. */
bool child_has_ended(const Child *child);

/* Whether it has read all its input, and has certainly done all that it will do without more. */
bool child_is_starved(const Child *child);

/* Waits until it has read all its input and seems to wait for more, or has ended. A child that stays busy for all of
 * `patience` is not waited for again. */
bool child_await_rest(Child *child, Millis patience, GError **error);

/* The same before its first input, but briefly, and a slow start is not held against it. */
bool child_await_start(Child *child, GError **error);

/* Whether it was starved when such a wait ended. */
bool child_was_starved(const Child *child);

/* For a child that is not heard. One that has ended has no outlets. */
void child_look(const Child *child, Outlets *outlets);

/* Closes its stdin, once all that was appended has gone out. */
void child_end_input(Child *child);

/* For a child that has ended: fails with batch.command unless its exit code was 0. */
bool child_check_exit(const Child *child, GError **error);

/* Whether it has ended by itself, and not by a signal. */
bool child_has_exited(const Child *child);

/* For a child that has ended: the last value of its outlets' `stored`. */
int64_t child_stored(const Child *child);

/* For a child that has ended: whether sh could not find or run a program. */
bool child_was_not_found(const Child *child);

/* Fails with batch.command: how the child ended, then `when`, then the last lines of its stderr. */
bool child_fail(const Child *child, const char *when, GError **error);

/* Closes its stdin, waits for its end, and checks that. Not for a child that is heard. */
bool child_finish(Child *child, GError **error);

/* Gives the next line of its stdout, if there is one. That may lack a line end only if the child has ended well. */
bool child_next_line(Child *child, BatchBytes *line);

/* Whether it ended, or closed its stdin, before it had read all that was appended. */
bool child_left_input(const Child *child);
