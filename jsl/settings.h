/* settings.h: the numbers and switches of a job, resolved and checked. Each function fails with batch.config, naming
 * the file and line. What is empty, or not known yet, has its default. */
#pragma once
#include "common/clock.h"
#include "jsl/scope.h"

enum { JSL_NO_LIMIT = -1 };

typedef struct {
    bool restartable;
    int64_t concurrency; /* or JSL_NO_LIMIT */
} JslJobSettings;

bool jsl_job_settings(const JslJob *job, const JslScope *job_scope, JslJobSettings *settings, GError **error);

typedef struct {
    int64_t start_limit; /* 0: none */
    bool allow_start_if_complete;
    bool idempotent;
    bool auto_mapped;            /* its mapper is autoMapper */
    Millis timeout, retry_delay; /* 0: none */
    char **labels;               /* never NULL */
    int64_t partitions, threads; /* of a static plan; threads is never 0 */
} JslStepSettings;

/* Clear the settings whether it succeeds or not. */
bool jsl_step_settings(const JslElement *step, const JslScope *job_scope, JslStepSettings *settings, GError **error);
void jsl_step_settings_clear(JslStepSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JslStepSettings, jsl_step_settings_clear)

typedef struct {
    bool custom;
    int64_t item_count, time_limit;  /* time_limit is in seconds; 0: none */
    int64_t skip_limit, retry_limit; /* or JSL_NO_LIMIT */
} JslChunkSettings;

bool jsl_chunk_settings(const JslChunk *chunk, const JslScope *step_scope, JslChunkSettings *settings, GError **error);

/* The same three, for gathering the faults of a whole job. */
JslJobSettings jsl_job_settings_read(const JslJob *job, const JslScope *job_scope, JslFaults *faults);
JslStepSettings jsl_step_settings_read(const JslElement *step, const JslScope *job_scope, JslFaults *faults);
JslChunkSettings jsl_chunk_settings_read(const JslChunk *chunk, const JslScope *step_scope, JslFaults *faults);

/* Whether the list accepts an error of that class. */
bool jsl_classes_accept(const JslErrorClasses *classes, const JslScope *step_scope, const char *error_class);
