#include "coordinator/redis.h"

#include <stdlib.h>
#include <string.h>

#include "common/collections.h"
#include "common/error.h"

enum { DEFAULT_PORT = 6379 };

struct Redis {
    char *url;
    GUri *uri;
    struct timeval timeout;
    redisContext *context;
    GError *error;
};

Redis *redis_new(const char *url, Millis timeout, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    if (!g_str_equal(scheme, "unix") && !(g_str_equal(scheme, "redis") && g_uri_get_host(uri))) {
        fail(error, "batch.config", "\"%s\" is not redis://[user:password@]HOST[:PORT][/DATABASE] or unix:PATH", url);
        return NULL;
    }
    Redis *redis = g_new(Redis, 1);
    *redis = (Redis){g_strdup(url), g_steal_pointer(&uri), {timeout / 1000, timeout % 1000 * 1000}, NULL, NULL};
    return redis;
}

void redis_free(Redis *redis)
{
    redisFree(redis->context);
    g_clear_error(&redis->error);
    g_uri_unref(redis->uri);
    g_free(redis->url);
    g_free(redis);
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

static void log_in(Redis *redis)
{
    const char *user = g_uri_get_user(redis->uri), *password = g_uri_get_password(redis->uri);
    const char *database = g_uri_get_host(redis->uri) ? g_uri_get_path(redis->uri) : "";
    if (password) {
        redis_send(redis, "AUTH %s %s", user && *user ? user : "default", password);
        freeReplyObject(redis_receive(redis));
    }
    if (strlen(database) > 1) {
        redis_send(redis, "SELECT %s", database + 1);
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

bool redis_connect(Redis *redis, GError **error)
{
    if (redis->context)
        return true;
    const char *host = g_uri_get_host(redis->uri);
    int port = g_uri_get_port(redis->uri);
    if (g_str_equal(g_uri_get_scheme(redis->uri), "unix"))
        redis->context = redisConnectUnixWithTimeout(g_uri_get_path(redis->uri), redis->timeout);
    else
        redis->context = redisConnectWithTimeout(host, port > 0 ? port : DEFAULT_PORT, redis->timeout);
    if (redis->context->err) {
        fail(error, "batch.transient", "cannot reach Redis at %s: %s", redis->url, redis->context->errstr);
        g_clear_pointer(&redis->context, redisFree);
        return false;
    }
    redisSetTimeout(redis->context, redis->timeout);
    log_in(redis);
    if (check_durability(redis, error))
        return true;
    g_clear_pointer(&redis->context, redisFree);
    return false;
}
