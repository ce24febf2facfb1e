#include "coordinator/redis_url.h"

#include <string.h>

#include "common/error.h"

#define SENTINEL_PREFIX "redis+sentinel://"

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379 };

static void address_clear(void *address)
{
    g_free(((RedisAddress *)address)->host);
}

static void add_address(RedisUrl *url, const char *host, int port)
{
    g_array_append_vals(url->addresses, &(RedisAddress){g_strdup(host), port}, 1);
}

/* One address with all the rest of the URL, or nothing but the address. */
static bool add_server(RedisUrl *url, const char *text, int usual_port, char ***path)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return false;
    /* Other clients take these for a password or a database. Ignored, they would be shown, or mix two histories. */
    if ((g_uri_get_user(uri) && !g_uri_get_password(uri)) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return false;
    add_address(url, g_uri_get_host(uri), g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : usual_port);
    if (g_uri_get_password(uri) && !url->password) {
        url->user = g_strdup(*g_uri_get_user(uri) ? g_uri_get_user(uri) : "default");
        url->password = g_strdup(g_uri_get_password(uri));
    }
    g_strfreev(*path);
    *path = g_strsplit(g_uri_get_path(uri) + strspn(g_uri_get_path(uri), "/"), "/", 2);
    return true;
}

static bool parse_sentinels(RedisUrl *url, const char *text)
{
    const char *at = strrchr(text, '@'), *hosts = at ? at + 1 : text + strlen(SENTINEL_PREFIX);
    g_auto(GStrv) each = g_strsplit(hosts, ",", -1);
    g_auto(GStrv) path = NULL;
    for (char **host = each; *host; host++) {
        g_autofree char *alone = g_strdup_printf("%.*s%s", (int)(hosts - text), text, *host);
        if (!add_server(url, alone, SENTINEL_PORT, &path))
            return false;
    }
    if (!path || !path[0])
        return false;
    url->service = g_strdup(path[0]);
    url->database = g_strdup(path[1]);
    return true;
}

static bool parse(const char *text, RedisUrl *url)
{
    if (g_str_has_prefix(text, SENTINEL_PREFIX))
        return parse_sentinels(url, text);
    if (g_str_has_prefix(text, "unix:")) {
        add_address(url, text + strlen(g_str_has_prefix(text, "unix://") ? "unix://" : "unix:"), 0);
        return true;
    }
    g_auto(GStrv) path = NULL;
    if (!g_str_has_prefix(text, "redis://") || !add_server(url, text, REDIS_PORT, &path))
        return false;
    url->database = g_strdup(path[0]);
    return true;
}

bool redis_url_parse(const char *text, RedisUrl *url, GError **error)
{
    *url = (RedisUrl){.addresses = g_array_new(false, false, sizeof(RedisAddress))};
    g_array_set_clear_func(url->addresses, address_clear);
    /* The text is not quoted: in a URL that cannot be read, a password cannot be found to be masked. */
    return (parse(text, url) &&
            (!url->database || g_ascii_string_to_unsigned(url->database, 10, 0, G_MAXINT, NULL, NULL))) ||
           fail(
               error, "batch.config",
               "--redis is not a URL of Redis\nhint: Give redis://HOST:PORT/DATABASE, "
               "redis+sentinel://HOST:PORT,HOST:PORT/NAME "
               "or unix:PATH. USER:PASSWORD@ or :PASSWORD@ goes before the host, with any of :/?#@%% written as %%XX.");
}

void redis_url_clear(RedisUrl *url)
{
    g_array_unref(url->addresses);
    g_free(url->service);
    g_free(url->user);
    g_free(url->password);
    g_free(url->database);
}
