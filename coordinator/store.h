/* store.h: where each record lives in Redis.
 *
 *   repository            the RepositoryRecord
 *   leader, lease         the leader's token; and, until the lease runs out, its name
 *   execution:ID          a hash of an execution's records
 *   log-blocks:ID         a sorted set of LogRecords in zstd, by their `end`
 *   log:ID                a list of LogLines, which is only read. They come before the blocks.
 *   instance:ID           an InstanceRecord
 *   names                 a hash from an instance's name to its id
 *   jobs                  a hash from a job's name to its JobInfo
 *   jobs:successes        a hash from a job's name to when it last completed, which outlasts a purge
 *   bundle:HASH           a packed Bundle
 *   users:HASH            the set of executions and deployments that need that bundle
 *   mark                  of the last group saved; see journal.h
 *   deployments           a hash from a deployed name to a bundle's hash
 *   request:ID            the execution that a request launched, for a day
 *   executions:JOB:STATUS sorted sets of ids, for listings; JOB and STATUS may be empty
 *   instances:JOB */
#pragma once
#include "coordinator/core.h"
#include "coordinator/redis.h"

#define KEY(name) "batchyard:" name

/* Not a command of Redis: the script that saves knows it. It deletes its first key unless the second exists. */
#define DELETE_UNLESS_EXISTS "DELETE-UNLESS-EXISTS"

typedef struct {
    Words *commands; /* each is its number of words, and then the words */
    const uint8_t *key;
    /* The data of an execution with secrets is encrypted, all but what listings show. */
    bool (*holds_secrets)(const void *data, uint64_t execution_id);
    const void *data;
} Encoder;

/* Both add commands. */
void store_encode(const Encoder *encoder, const void *record);
void store_encode_mark(Words *commands, uint64_t mark);

typedef struct {
    Redis *redis;
    const uint8_t *key;
} Store;

/* These leave any error in the connection. The first finds the repository's record and the running executions. */
Findings *store_find_running(const Store *store);
Findings *store_find(const Store *store, const Query *query);
uint64_t store_find_mark(Redis *redis);

/* The part of store_find() for requests that list. Its time follows the page, and not the history. */
void store_list(Redis *redis, const Request *request, Findings *findings);
