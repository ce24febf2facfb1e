/* job_source.h: what JOB names: a file, or a deployed job. */
#pragma once
#include "batchctl/invocation.h"

/* A launch that is ready for launch_prepare() or launch_job(). Only a deployed name needs a coordinator. */
Launch *job_source_find(Invocation *invocation, const char *job, GError **error);

/* The same, of a deployed job, whatever files there are. */
Launch *job_source_deployed(Invocation *invocation, const char *name, GError **error);

/* The same, for a restart: the launch of that execution, with the current deployment if it came from one. */
Launch *job_source_recall(Invocation *invocation, uint64_t execution_id, GError **error);

/* The id of the launch's job. */
char *job_source_name(const Launch *launch, GError **error);

/* 'Did you mean "payroll"? ' for the id of a job that the coordinator knows, or "". */
char *job_source_guess_id(Invocation *invocation, const char *id);

/* Whether JOB can only have been meant as a file. */
bool job_source_is_path(const char *job);
