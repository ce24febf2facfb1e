/* redis_url.h: where Redis is. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *host; /* or the path of a Unix socket */
    int port;   /* 0 for a Unix socket */
} RedisAddress;

typedef struct {
    GArray *addresses; /* of the server, or of its Sentinels */
    char *service;     /* the name that the Sentinels know the primary by; else NULL */
    char *user, *password, *database;
} RedisUrl;

/* Reads redis://[[user]:password@]host[:port][/database], unix:PATH, or
 * redis+sentinel://[[user]:password@]host[:port],.../service[/database]. Clear the result even after a failure. */
bool redis_url_parse(const char *text, RedisUrl *url, GError **error);
void redis_url_clear(RedisUrl *url);
