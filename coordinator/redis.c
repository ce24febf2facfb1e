#include "coordinator/redis.h"

#include <stdlib.h>
#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/mask.h"
#include "coordinator/redis_url.h"

enum { SENTINEL_TIMEOUT_MICROSECONDS = 500000 };

struct Redis {
    char *url; /* for messages */
    RedisUrl parts;
    struct timeval timeout;
    redisContext *context;
    GError *error;
};

Redis *redis_new(const char *url, Millis timeout, GError **error)
{
    Redis *redis = g_new0(Redis, 1);
    redis->url = mask_text(url, NULL);
    redis->timeout = (struct timeval){timeout / 1000, timeout % 1000 * 1000};
    if (!redis_url_parse(url, &redis->parts, error))
        g_clear_pointer(&redis, redis_free);
    return redis;
}

void redis_free(Redis *redis)
{
    redisFree(redis->context);
    g_clear_error(&redis->error);
    redis_url_clear(&redis->parts);
    g_free(redis->url);
    g_free(redis);
}

bool redis_is_replicated(const Redis *redis)
{
    return redis->parts.service != NULL;
}

Words *words_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void words_add(Words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    words_add_bytes(words, g_bytes_new_take(word, strlen(word)));
}

void words_add_bytes(Words *words, GBytes *taken)
{
    g_ptr_array_add(words, taken);
}

void redis_send(Redis *redis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (redis->context)
        redisvAppendCommand(redis->context, format, arguments);
    va_end(arguments);
}

void redis_send_words(Redis *redis, const Words *words)
{
    g_autofree const char **texts = g_new(const char *, words->len);
    g_autofree size_t *sizes = g_new(size_t, words->len);
    FOR_EACH (GBytes, word, words)
        texts[word_index] = g_bytes_get_data(word, &sizes[word_index]);
    if (redis->context)
        redisAppendCommandArgv(redis->context, (int)words->len, texts, sizes);
}

void redis_fail(Redis *redis, GError *taken)
{
    if (redis->error)
        g_error_free(taken);
    else
        redis->error = taken;
    g_clear_pointer(&redis->context, redisFree);
}

static redisReply *receive(Redis *redis, bool errors_too)
{
    redisReply *reply = NULL;
    GError *error = NULL;
    if (!redis->context || redisGetReply(redis->context, (void **)&reply) != REDIS_OK) {
        fail(&error, "batch.transient", "no answer from Redis at %s: %s", redis->url,
             redis->context ? redis->context->errstr : "not connected");
    } else if (reply->type == REDIS_REPLY_ERROR && !errors_too) {
        bool lasting = g_str_has_prefix(reply->str, "NOAUTH") || g_str_has_prefix(reply->str, "WRONGPASS") ||
                       g_str_has_prefix(reply->str, "NOPERM");
        fail(&error, lasting ? "batch.config" : "batch.transient", "Redis at %s says: %s", redis->url, reply->str);
        freeReplyObject(reply);
    } else {
        return reply;
    }
    redis_fail(redis, error);
    reply = g_new0(redisReply, 1);
    reply->type = REDIS_REPLY_NIL;
    return reply;
}

redisReply *redis_receive(Redis *redis)
{
    return receive(redis, false);
}

bool redis_is_well(const Redis *redis)
{
    return !redis->error;
}

bool redis_take_error(Redis *redis, GError **error)
{
    if (!redis->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&redis->error));
    return false;
}

static void send_password(Redis *redis)
{
    redis_send(redis, "AUTH %s %s", redis->parts.user, redis->parts.password);
}

static void log_in(Redis *redis)
{
    if (redis->parts.password) {
        send_password(redis);
        freeReplyObject(redis_receive(redis));
    }
    if (redis->parts.database) {
        redis_send(redis, "SELECT %s", redis->parts.database);
        freeReplyObject(redis_receive(redis));
    }
}

/* A write that Redis has acknowledged and then loses could have a batchlet run twice. */
static bool check_durability(Redis *redis, GError **error)
{
    redis_send(redis, "INFO persistence");
    redis_send(redis, "INFO memory");
    redis_send(redis, "CONFIG GET appendfsync");
    g_autoptr(redisReply) persistence = redis_receive(redis);
    g_autoptr(redisReply) memory = redis_receive(redis);
    g_autoptr(redisReply) config = receive(redis, true); /* CONFIG is often switched off */
    if (!redis_take_error(redis, error))
        return false;
    /* While it replays its append-only file, Redis says that it has none. */
    if (persistence->str && strstr(persistence->str, "\nloading:1"))
        return fail(error, "batch.transient", "Redis at %s is loading its data", redis->url);
    const char *needed = NULL;
    if (!persistence->str || !strstr(persistence->str, "aof_enabled:1"))
        needed = "appendonly yes";
    else if (!memory->str || !strstr(memory->str, "maxmemory_policy:noeviction"))
        needed = "maxmemory-policy noeviction";
    else if (config->elements == 2 && g_strcmp0(config->element[1]->str, "always") != 0)
        needed = "appendfsync always";
    return !needed ||
           fail(error, "batch.config", "Redis at %s could lose what it is given\nhint: It needs the setting: %s",
                redis->url, needed);
}

static bool dial(Redis *redis, const RedisAddress *address, struct timeval timeout, GError **error)
{
    redisFree(redis->context);
    redis->context = address->port ? redisConnectWithTimeout(address->host, address->port, timeout)
                                   : redisConnectUnixWithTimeout(address->host, timeout);
    if (!redis->context->err) {
        redisSetTimeout(redis->context, timeout);
        return true;
    }
    fail(error, "batch.transient", "cannot reach Redis at %s: %s", redis->url, redis->context->errstr);
    g_clear_pointer(&redis->context, redisFree);
    return false;
}

/* A Sentinel need not have the password that Redis has, so its answer to that is ignored. */
static redisReply *ask_sentinel(Redis *redis, const RedisAddress *sentinel)
{
    if (!dial(redis, sentinel, (struct timeval){.tv_usec = SENTINEL_TIMEOUT_MICROSECONDS}, NULL))
        return NULL;
    if (redis->parts.password) {
        send_password(redis);
        freeReplyObject(receive(redis, true));
    }
    redis_send(redis, "SENTINEL get-master-addr-by-name %s", redis->parts.service);
    redisReply *primary = redis_receive(redis);
    redis_take_error(redis, NULL);
    return primary;
}

static bool dial_primary(Redis *redis, GError **error)
{
    for (guint i = 0; i < redis->parts.addresses->len; i++) {
        g_autoptr(redisReply) reply = ask_sentinel(redis, &g_array_index(redis->parts.addresses, RedisAddress, i));
        if (!reply || reply->elements != 2)
            continue;
        RedisAddress primary = {reply->element[0]->str, (int)g_ascii_strtoll(reply->element[1]->str, NULL, 10)};
        /* One that is a replica by now refuses our first write, and we come here again. */
        if (dial(redis, &primary, redis->timeout, NULL))
            return true;
    }
    g_clear_pointer(&redis->context, redisFree);
    return fail(error, "batch.transient", "no Sentinel of %s names a primary that answers", redis->url);
}

bool redis_connect(Redis *redis, GError **error)
{
    if (redis->context)
        return true;
    if (!(redis_is_replicated(redis)
              ? dial_primary(redis, error)
              : dial(redis, &g_array_index(redis->parts.addresses, RedisAddress, 0), redis->timeout, error)))
        return false;
    log_in(redis);
    if (check_durability(redis, error))
        return true;
    g_clear_pointer(&redis->context, redisFree);
    return false;
}
