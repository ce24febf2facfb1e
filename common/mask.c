#include "common/mask.h"

#include <string.h>

static void replace(GString *text, size_t start, size_t length)
{
    g_string_erase(text, (gssize)start, (gssize)length);
    g_string_insert(text, (gssize)start, MASK);
}

/* People type "@", "/" and "?" into passwords without escaping them, so one runs to the last "@" of the word. */
static void mask_user_passwords(GString *text)
{
    const char *scheme = NULL;
    for (size_t from = 0; (scheme = strstr(text->str + from, "://"));) {
        const char *user = scheme + strlen("://");
        const char *colon = user + strcspn(user, ":/ \t\r\n");
        from = (size_t)(user - text->str);
        if (*colon != ':')
            continue;
        const char *at = g_strrstr_len(colon, (gssize)strcspn(colon, " \t\r\n"), "@");
        size_t port = strspn(colon + 1, "0123456789");
        bool is_port = port > 0 && colon[1 + port] == '/';
        if (at && !is_port)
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
            replace(text, from, strcspn(text->str + from, "&\" \t\r\n"));
    }
}

char *mask_text(const char *text, const Inputs *inputs)
{
    GString *masked = g_string_new(text);
    for (size_t i = 0; inputs && i < inputs->n_parameters; i++)
        if (inputs->parameters[i]->secret && inputs->parameters[i]->value[0])
            g_string_replace(masked, inputs->parameters[i]->value, MASK, 0);
    mask_user_passwords(masked);
    mask_query_passwords(masked);
    return g_string_free(masked, false);
}

void mask_field(char **field, const Inputs *inputs)
{
    g_autofree char *plain = *field;
    *field = plain ? mask_text(plain, inputs) : NULL;
}
