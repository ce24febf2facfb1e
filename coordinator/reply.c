#include "coordinator/reply.h"

#include "common/error.h"

void reply_complain(Redis *redis, const char *what)
{
    GError *error = NULL;
    fail(&error, "batch.damaged", "a stored %s is damaged or missing", what);
    redis_fail(redis, error);
}

void *reply_unpack(Redis *redis, const redisReply *reply, const ProtobufCMessageDescriptor *type)
{
    void *record = reply->str ? message_unpack(type, reply->str, reply->len) : NULL;
    if (reply->str && !record)
        reply_complain(redis, type->name);
    return record;
}

void *reply_record(Redis *redis, const ProtobufCMessageDescriptor *type)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return reply_unpack(redis, reply, type);
}

uint64_t reply_as_id(const redisReply *reply)
{
    return reply->str ? g_ascii_strtoull(reply->str, NULL, 10) : 0;
}

uint64_t reply_id(Redis *redis)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return reply_as_id(reply);
}

uint64_t reply_count(Redis *redis)
{
    g_autoptr(redisReply) reply = redis_receive(redis);
    return (uint64_t)reply->integer;
}

ExecutionRecord *reply_execution(Redis *redis)
{
    ExecutionRecord *record = reply_record(redis, &execution_record__descriptor);
    if (!record)
        reply_complain(redis, "execution");
    return record;
}
