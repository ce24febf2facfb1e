#include "common/mask.h"

#include <string.h>

#include "common/collections.h"

static void replace(GString *text, size_t start, size_t length)
{
    g_string_erase(text, (gssize)start, (gssize)length);
    g_string_insert(text, (gssize)start, MASK);
}

#define BLANKS " \t\r\n"

static bool begins_port(const char *colon)
{
    size_t digits = strspn(colon + 1, "0123456789");
    return digits > 0 && (colon[1 + digits] == '/' || colon[1 + digits] == ',');
}

/* How far after the first colon of a URL's authority the "@" that ends a password may lie. People type "@" and "/" into
 * passwords without escaping them, so it may be in what looks like the path. With `exact`, a URL that is sound as it
 * stands is taken at its word. */
static size_t reach_of_password(const char *user, const char *colon, bool on_web, bool exact)
{
    size_t authority = strcspn(colon, "/" BLANKS), word = strcspn(colon, BLANKS);
    bool in_host = begins_port(colon) || memchr(user, '[', (size_t)(colon - user));
    if (!in_host && !memchr(colon, '@', authority))
        return word;
    /* Only on the web is an "@" usual in a path. In a query's value it is usual anywhere. */
    if (exact || (on_web && in_host))
        return authority;
    size_t query = authority + strcspn(colon + authority, "?" BLANKS);
    return query + strcspn(colon + query, "=" BLANKS);
}

static void mask_user_passwords(GString *text, bool exact)
{
    const char *scheme = NULL;
    for (size_t from = 0; (scheme = strstr(text->str + from, "://"));) {
        const char *user = scheme + strlen("://");
        const char *colon = user + strcspn(user, ":/" BLANKS);
        from = (size_t)(user - text->str);
        if (*colon != ':')
            continue;
        bool on_web =
            scheme - text->str >= 4 && (strncmp(scheme - 4, "http", 4) == 0 || strncmp(scheme - 4, "ttps", 4) == 0);
        const char *at = g_strrstr_len(colon, (gssize)reach_of_password(user, colon, on_web, exact), "@");
        if (at)
            replace(text, (size_t)(colon + 1 - text->str), (size_t)(at - colon - 1));
    }
}

static void mask_query_passwords(GString *text)
{
    const char *name = NULL;
    for (size_t from = 0; (name = strstr(text->str + from, "password="));) {
        from = (size_t)(name - text->str) + strlen("password=");
        const char *word = name;
        while (word > text->str && g_ascii_isalpha(word[-1]))
            word--;
        if (word > text->str && strchr("?&", word[-1]))
            replace(text, from, strcspn(text->str + from, "&\"" BLANKS));
    }
}

/* A log is masked line by line, so each line of a secret is one too, unless it is as bare as a brace. */
static void add_secret(GPtrArray *secrets, const char *value)
{
    enum { SHORTEST_LINE = 4 };
    g_ptr_array_add(secrets, g_strdup(value));
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    for (char **line = lines; lines[1] && *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_LINE)
            g_ptr_array_add(secrets, g_strdup(*line));
}

static int longest_first(const void *left, const void *right)
{
    size_t a = strlen(*(char *const *)left), b = strlen(*(char *const *)right);
    return (a < b) - (a > b);
}

static void mask_secrets(GString *text, const Inputs *inputs)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < inputs->n_parameters; i++)
        if (inputs->parameters[i]->secret && inputs->parameters[i]->value[0])
            add_secret(secrets, inputs->parameters[i]->value);
    /* One that is part of another would otherwise leave the rest of that one to be seen. */
    g_ptr_array_sort(secrets, longest_first);
    FOR_EACH (const char, secret, secrets)
        g_string_replace(text, secret, MASK, 0);
}

char *mask_text(const char *text, const Inputs *inputs)
{
    GString *masked = g_string_new(text);
    if (inputs)
        mask_secrets(masked, inputs);
    mask_user_passwords(masked, false);
    mask_query_passwords(masked);
    return g_string_free(masked, false);
}

char *mask_exactly(const char *text)
{
    GString *masked = g_string_new(text);
    mask_user_passwords(masked, true);
    mask_query_passwords(masked);
    return g_string_free(masked, false);
}

void mask_field(char **field, const Inputs *inputs)
{
    g_autofree char *plain = *field;
    *field = plain ? mask_text(plain, inputs) : NULL;
}
