/* store.h: where each record lives in Redis.
 *
 *   repository            the RepositoryRecord
 *   leader, lease         the leader's token; and, until the lease runs out, its name
 *   execution:ID          a hash of an execution's records
 *   log:ID                a list of LogLines
 *   instance:ID           an InstanceRecord
 *   names                 a hash from an instance's name to its id
 *   jobs                  a hash from a job's name to its JobInfo
 *   bundle:HASH           a packed Bundle
 *   deployments           a hash from a deployed name to a bundle's hash
 *   request:ID            the execution that a request launched, for a day
 *   executions:JOB:STATUS sorted sets of ids, for listings; JOB and STATUS may be empty
 *   instances:JOB */
#pragma once
#include "coordinator/core.h"
#include "coordinator/redis.h"

#define KEY(name) "batchyard:" name

/* Adds the commands that save a record, each as its number of words and then the words. */
void store_encode(Words *commands, const void *record);

/* These two leave any error in `redis`. The first finds the repository's record and the running executions. */
Findings *store_find_running(Redis *redis);
Findings *store_find(Redis *redis, const Query *query);
