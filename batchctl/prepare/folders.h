/* folders.h: the folders in which a job's files are looked for, as a list of paths. An earlier one hides a later one.
 */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define JOBS_FOLDER "META-INF/batch-jobs"

/* The job's own folder; the application's root, if the job is in its JOBS_FOLDER; then the search path. */
GPtrArray *folders_of_job(const char *job_file, char *const *search_path, size_t count);

/* The regular file of that relative name, or NULL. */
char *folders_find(const GPtrArray *folders, const char *name);

/* The relative names of the regular files that match a glob, in order within each folder. With `descend`, a matching
 * folder stands for all the files under it that are not hidden. NULL if there are more than MAX_BUNDLE_FILES. */
GPtrArray *folders_match(const GPtrArray *folders, const char *pattern, bool descend);
