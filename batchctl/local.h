/* local.h: local mode as a command sees it: a state folder, and a keeper to start whenever its lock is free. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Local Local;

/* `state` may be NULL and `slots` 0, for the defaults. Unless it `may_start`, nothing is created or started, and
 * whatever would have done so fails with ERROR_NOT_RUNNING. */
Local *local_open(const char *state, unsigned slots, bool may_start, GError **error);
void local_free(Local *local);

/* Whether that state folder, or the default one, is there. */
bool local_has_state(const char *state);

char *local_endpoint(const Local *local);
char *local_log_path(const Local *local);

/* Completion may not start local mode to ask what is deployed, so each name is also noted in the state folder. */
void local_note_deployment(const Local *local, const char *name);
char **local_deployments(const Local *local);

/* Call it often while there is no connection. Starts a keeper if none runs, and fails if starting doesn't help. */
bool local_ensure_running(Local *local, GError **error);

/* Call these when a connection comes up, and when the coordinator answers. */
void local_note_connection(Local *local);
void local_note_answer(Local *local);

/* What it was last started with, by any command. */
unsigned local_running_slots(const Local *local);

/* Returns when the processes of the last connection are all gone. */
bool local_await_end(Local *local, GError **error);
