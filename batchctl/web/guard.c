#include "batchctl/web/guard.h"

#include <sodium.h>
#include <string.h>

#include "batchctl/web/address.h"
#include "common/error.h"
#include "common/refusals.h"

#define BEARER "Bearer "

char *guard_new_token(void)
{
    unsigned char bits[32];
    randombytes_buf(bits, sizeof bits);
    return sodium_bin2hex(g_malloc(2 * sizeof bits + 1), 2 * sizeof bits + 1, bits, sizeof bits);
}

static bool names_host(const char *address, const char *host)
{
    const char *port = NULL;
    g_autofree char *named = address_host(address, &port);
    return g_str_equal(named, host);
}

/* The port may be any, since tunnels and containers change it. */
static bool is_our_host(const Guard *guard, const Exchange *exchange, const char *header)
{
    const char *port = NULL;
    g_autofree char *host = address_host(header, &port);
    if (!*host || (port && port[strspn(port, "0123456789")]))
        return false;
    for (char **name = guard->hosts; name && *name; name++)
        if (names_host(*name, host))
            return true;
    g_autofree char *own = address_of_socket(exchange_socket(exchange), NULL);
    return address_is_loopback(host) || g_str_equal(own, host) || names_host(guard->listen, host);
}

/* The scheme may be any, since a proxy may add TLS. */
static bool is_same_origin(const Exchange *exchange, const char *host)
{
    const char *origin = exchange_header(exchange, "Origin"), *site = exchange_header(exchange, "Sec-Fetch-Site");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    if (origin && (!authority || g_ascii_strcasecmp(authority + strlen("://"), host) != 0))
        return false;
    return !site || g_str_equal(site, "same-origin") || g_str_equal(site, "none");
}

bool guard_check_source(const Guard *guard, const Exchange *exchange, bool is_public, GError **error)
{
    const char *host = exchange_header(exchange, "Host");
    if (!host || !is_our_host(guard, exchange, host))
        return fail(error, ERROR_FORBIDDEN,
                    "the Host header does not name this server\nhint: Allow a name with: batchctl web --host NAME");
    bool follows_link = is_public && g_strcmp0(exchange_header(exchange, "Sec-Fetch-Mode"), "navigate") == 0;
    return follows_link || is_same_origin(exchange, host) ||
           fail(error, ERROR_FORBIDDEN, "requests from other sites are refused");
}

/* By their hashes, so that the time tells nothing of the length either. */
static bool is_same_secret(const char *given, const char *wanted)
{
    unsigned char hashes[2][crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hashes[0], (const unsigned char *)given, strlen(given));
    crypto_hash_sha256(hashes[1], (const unsigned char *)wanted, strlen(wanted));
    return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
}

bool guard_check_token(const Guard *guard, Exchange *exchange, GError **error)
{
    const char *header = exchange_header(exchange, "Authorization");
    bool has_token = header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0;
    g_autofree char *given = has_token ? g_strstrip(g_strdup(header + strlen(BEARER))) : NULL;
    if (given && is_same_secret(given, guard->token))
        return true;
    exchange_add_header(exchange, "WWW-Authenticate", "Bearer realm=\"batchyard\"");
    return fail(error, ERROR_UNAUTHORIZED, "%s\nhint: Send the header \"Authorization: Bearer TOKEN\".",
                given ? "that is not this server's token" : "this needs the token");
}
