/* prepare.h: from what the user typed to a checked Launch. Nothing here talks to a coordinator.
 * Every failure is batch.config, with a message that is ready to print. A warning goes to stderr. */
#pragma once
#include "common/message.h"
#include "jsl/job.h"

/* Each is a list that ends with NULL, or NULL. */
typedef struct {
    char **assignments;     /* name=value */
    char **parameter_files; /* --params */
    char **settings;        /* -D name=value or -D @FILE */
    char **search_path;     /* --path */
} Typed;

/* The job file that JOB names, here or in META-INF/batch-jobs; NULL if there is none, so that it may be a deployed
 * name. */
char *job_file_find(const char *job, char **search_path);

/* The names that it would find in META-INF/batch-jobs. */
char **job_file_names(char **search_path);

/* Fills in the launch's bundle, inputs and the rest of its origin, and runs the job's validators.
 *
 * The launch comes with origin.directory, and origin.job_file or a stored bundle or both; the file is used if it is
 * still there. On a restart it also comes with the earlier inputs and search path, which `typed` adds to and overrides.
 * `local` says that the job will see this process's environment. */
bool launch_prepare(Launch *launch, const Typed *typed, bool local, GError **error);

/* The job of such a launch, parsed but not checked. */
JslJob *launch_job(const Launch *launch, GError **error);

/* Checks a job file ahead of any launch. With `refs` it checks those too, and gives the packed Bundle if asked. */
bool job_file_check(const char *path, char **search_path, bool refs, GBytes **bundle, GError **error);
