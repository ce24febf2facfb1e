/* faults.h: what is wrong with a job, gathered so that one message can tell it all. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Starts as {.file = ...}. */
typedef struct {
    const char *file; /* the job's, as messages name it */
    GPtrArray *listed;
    size_t count; /* those past MAX_LISTED_FAULTS too */
} JslFaults;

/* The text may end with a "\nhint: " line. Line 0 stands for the whole file. */
void jsl_fault(JslFaults *faults, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void jsl_fault_in(JslFaults *faults, const char *file, int line, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* True if there are none. Otherwise fails with batch.config, listing them by file and line. */
bool jsl_faults_none(const JslFaults *faults, GError **error);

/* Whether a costly hint is still worth it. A huge job with a fault in every step must be judged quickly too. */
bool jsl_faults_are_few(const JslFaults *faults);

void jsl_faults_clear(JslFaults *faults);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JslFaults, jsl_faults_clear)

/* A hint line for a name that is not among the choices, which end with NULL: the likely one, or else `intro` and a
 * list of them. Empty if there are no choices. */
char *jsl_hint_choices(const char *typed, const char *const *choices, const char *intro);
