/* redis.h: a blocking, pipelined connection to a Redis that is fit to be a repository. */
#pragma once
#include <hiredis.h>

#include "common/clock.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

typedef struct Redis Redis;

/* See redis_url.h. It does not connect yet. */
Redis *redis_new(const char *url, Millis timeout, GError **error);
void redis_free(Redis *redis);

/* Whether Sentinels may put a replica in its place. */
bool redis_is_replicated(const Redis *redis);

/* Does nothing if it is connected. Fails with batch.config if trying again cannot help. */
bool redis_connect(Redis *redis, GError **error);

/* A primary that has been cut off and replaced goes on taking writes. Fails the connection unless at least half of the
 * Sentinels answer, and name this one. */
bool redis_is_still_primary(Redis *redis);

/* A command's words, as GBytes. */
typedef GPtrArray Words;

Words *words_new(void);
void words_add(Words *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
void words_add_bytes(Words *words, GBytes *taken);

/* Queue a command. In the format, as hiredis reads it, spaces part the words and %s is always within one. */
void redis_send(Redis *redis, const char *format, ...) G_GNUC_PRINTF(2, 3);
void redis_send_words(Redis *redis, const Words *words);

/* The next reply. After any error it disconnects, and gives nil replies until redis_take_error() has been called. */
redisReply *redis_receive(Redis *redis);

/* For a reply that makes no sense. It acts like any other error. */
void redis_fail(Redis *redis, GError *taken);

bool redis_is_well(const Redis *redis);

/* Returns false if there has been one. */
bool redis_take_error(Redis *redis, GError **error);
