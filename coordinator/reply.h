/* reply.h: Redis's replies as records and numbers. Damage becomes an error of the connection. */
#pragma once
#include "common/message.h"
#include "coordinator/redis.h"

void reply_complain(Redis *redis, const char *what);

/* A nil reply gives NULL, or 0. */
void *reply_unpack(Redis *redis, const redisReply *reply, const ProtobufCMessageDescriptor *type);
uint64_t reply_as_id(const redisReply *reply);

/* These receive the next reply. To the last, a nil one is damage. */
void *reply_record(Redis *redis, const ProtobufCMessageDescriptor *type);
uint64_t reply_id(Redis *redis);
uint64_t reply_count(Redis *redis);
ExecutionRecord *reply_execution(Redis *redis);
