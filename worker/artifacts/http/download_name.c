#include "worker/artifacts/http/download_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { HASH_DIGITS = 24, LONGEST_ENDING = 100 };

/* The name outlives the job, and a hash would let a weak password be guessed. */
static char *hash_without_password(const char *url, const char *host, const char *path)
{
    g_autoptr(GString) text = g_string_new(url);
    const char *at = memrchr(host, '@', (size_t)(path - host));
    const char *colon = at ? memchr(host, ':', (size_t)(at - host)) : NULL;
    if (colon)
        g_string_erase(text, colon - url, at - colon);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* A long one keeps its end, where the extension is. */
static void append_safely(GString *name, const char *part)
{
    g_autofree char *unescaped = g_uri_unescape_string(part, NULL);
    g_autofree char *text = g_utf8_make_valid(unescaped ? unescaped : part, -1);
    const char *end = text + strlen(text);
    for (const char *at = text; at < end; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (end - at <= LONGEST_ENDING)
            g_string_append_unichar(name, g_unichar_isalnum(character) || strchr(".-", *at) ? character : '_');
    }
}

char *download_name(const char *url)
{
    const char *slashes = strstr(url, "://"), *host = slashes ? slashes + strlen("://") : url;
    const char *path = host + strcspn(host, "/?#"), *end = path + strcspn(path, "?#");
    while (end > path && (end[-1] == '/' || end[-1] == '.'))
        end--;
    g_autofree char *hash = hash_without_password(url, host, path);
    GString *name = g_string_new_len(hash, HASH_DIGITS);
    if (end > path) {
        const char *start = (const char *)memrchr(path, '/', (size_t)(end - path)) + 1;
        g_autofree char *part = g_strndup(start, (size_t)(end - start));
        append_safely(g_string_append_c(name, '-'), part);
    }
    return g_string_free(name, false);
}
