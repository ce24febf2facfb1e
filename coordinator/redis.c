#include "coordinator/redis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/mask.h"
#include "coordinator/redis_url.h"

/* For a Sentinel, and for the first words with a primary, which may be in the course of being replaced. */
static const struct timeval brief_timeout = {.tv_usec = 500000};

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

static const char *why_silent(const redisContext *context)
{
    if (!context)
        return "not connected";
    /* hiredis words a time-out as "Resource temporarily unavailable". */
    return context->err == REDIS_ERR_IO && errno == EAGAIN ? "timed out" : context->errstr;
}

static const char *hint_for(const char *complaint)
{
    return strstr(complaint, "OOM ") ? "\nhint: Raise its maxmemory, and then make room with: batchctl purge" : "";
}

static redisReply *receive(Redis *redis, bool errors_too)
{
    redisReply *reply = NULL;
    GError *error = NULL;
    if (!redis->context || redisGetReply(redis->context, (void **)&reply) != REDIS_OK) {
        fail(&error, "batch.transient", "no answer from Redis at %s: %s", redis->url, why_silent(redis->context));
    } else if (reply->type == REDIS_REPLY_ERROR && !errors_too) {
        bool lasting = g_str_has_prefix(reply->str, "NOAUTH") || g_str_has_prefix(reply->str, "WRONGPASS") ||
                       g_str_has_prefix(reply->str, "NOPERM");
        fail(&error, lasting ? "batch.config" : "batch.transient", "Redis at %s says: %s%s", redis->url, reply->str,
             hint_for(reply->str));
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

static bool says(const redisReply *info, const char *line)
{
    return info->str && strstr(info->str, line);
}

/* CONFIG is often switched off, and then nothing is known to differ. */
static bool differs(const redisReply *config, const char *wanted)
{
    return config->elements == 2 && g_strcmp0(config->element[1]->str, wanted) != 0;
}

/* A write that Redis has acknowledged and then loses could have a batchlet run twice. */
static bool check_settings(Redis *redis, GError **error)
{
    redis_send(redis, "INFO");
    redis_send(redis, "CONFIG GET appendfsync");
    redis_send(redis, "CONFIG GET no-appendfsync-on-rewrite");
    g_autoptr(redisReply) info = redis_receive(redis);
    g_autoptr(redisReply) syncs = receive(redis, true);
    g_autoptr(redisReply) skips_syncs = receive(redis, true);
    if (!redis_take_error(redis, error))
        return false;
    /* While it replays its append-only file, Redis says that it has none. */
    if (says(info, "\nloading:1"))
        return fail(error, "batch.transient", "Redis at %s is loading its data", redis->url);
    if (says(info, "\ncluster_enabled:1"))
        return fail(error, "batch.config",
                    "Redis at %s is in cluster mode, where one script cannot write all our keys\nhint: It needs the "
                    "setting: cluster-enabled no",
                    redis->url);
    const char *needed = NULL;
    if (!says(info, "\naof_enabled:1"))
        needed = "appendonly yes";
    else if (!says(info, "\nmaxmemory_policy:noeviction"))
        needed = "maxmemory-policy noeviction";
    else if (differs(syncs, "always"))
        needed = "appendfsync always";
    else if (differs(skips_syncs, "no"))
        needed = "no-appendfsync-on-rewrite no";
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

/* Gives the primary's address, with no host if there is no answer. */
static RedisAddress ask_sentinel(const Redis *redis, const RedisAddress *address)
{
    Redis sentinel = {.url = redis->url, .parts = redis->parts};
    dial(&sentinel, address, brief_timeout, NULL);
    /* A Sentinel need not have the password that Redis has, so its answer to that is ignored. */
    if (redis->parts.password) {
        send_password(&sentinel);
        freeReplyObject(receive(&sentinel, true));
    }
    redis_send(&sentinel, "SENTINEL get-master-addr-by-name %s", redis->parts.service);
    g_autoptr(redisReply) reply = redis_receive(&sentinel);
    redisFree(sentinel.context);
    g_clear_error(&sentinel.error);
    if (reply->elements != 2)
        return (RedisAddress){0};
    return (RedisAddress){g_strdup(reply->element[0]->str), (int)g_ascii_strtoll(reply->element[1]->str, NULL, 10)};
}

/* One that was of no help is asked last from now on. */
static void demote_sentinel(Redis *redis, guint index)
{
    RedisAddress *sentinels = (RedisAddress *)(void *)redis->parts.addresses->data, demoted = sentinels[index];
    guint last = redis->parts.addresses->len - 1;
    memmove(sentinels + index, sentinels + index + 1, (last - index) * sizeof *sentinels);
    sentinels[last] = demoted;
}

bool redis_is_still_primary(Redis *redis)
{
    const GArray *sentinels = redis->parts.addresses;
    guint agreeing = 0;
    for (guint asked = 0; redis->context && asked < sentinels->len; asked++) {
        RedisAddress named = ask_sentinel(redis, &g_array_index(sentinels, RedisAddress, agreeing));
        bool agrees = g_strcmp0(named.host, redis->context->tcp.host) == 0 && named.port == redis->context->tcp.port;
        g_free(named.host);
        if (!agrees)
            demote_sentinel(redis, agreeing);
        else if (2 * ++agreeing >= sentinels->len)
            return true;
    }
    GError *error = NULL;
    fail(&error, "batch.transient", "the primary has no replica in step, and most Sentinels of %s do not vouch for it",
         redis->url);
    redis_fail(redis, error);
    return false;
}

static bool greet(Redis *redis, GError **error)
{
    log_in(redis);
    bool fit = check_settings(redis, error);
    if (fit)
        redisSetTimeout(redis->context, redis->timeout);
    else
        g_clear_pointer(&redis->context, redisFree);
    return fit;
}

/* One that is a replica by now refuses our first write, and we come here again, to the next Sentinel. */
static bool connect_to_primary(Redis *redis, GError **error)
{
    for (guint asked = 0; asked < redis->parts.addresses->len; asked++) {
        RedisAddress primary = ask_sentinel(redis, &g_array_index(redis->parts.addresses, RedisAddress, 0));
        bool reached = primary.host && dial(redis, &primary, brief_timeout, NULL);
        g_free(primary.host);
        demote_sentinel(redis, 0);
        if (reached)
            return greet(redis, error);
    }
    return fail(error, "batch.transient",
                "no Sentinel of %s names a primary that answers\nhint: If this lasts, check the primary's name, and "
                "that any password of the Sentinels is the one in the URL.",
                redis->url);
}

bool redis_connect(Redis *redis, GError **error)
{
    if (redis->context)
        return true;
    if (redis_is_replicated(redis))
        return connect_to_primary(redis, error);
    return dial(redis, &g_array_index(redis->parts.addresses, RedisAddress, 0), redis->timeout, error) &&
           greet(redis, error);
}
