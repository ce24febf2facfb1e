#include "common/option.h"

#include <stdbool.h>
#include <string.h>

#include "common/suggest.h"

char *option_synopsis(const GOptionEntry *option)
{
    GString *text = g_string_new(NULL);
    if (option->short_name)
        g_string_printf(text, "-%c, ", option->short_name);
    g_string_append_printf(text, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(text, " %s", option->arg_description);
    return g_string_free(text, false);
}

static const char *likely_meant(const char *typed, const GOptionEntry *options)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const GOptionEntry *option = options; option->long_name; option++)
        if (*option->long_name && !(option->flags & G_OPTION_FLAG_HIDDEN))
            g_ptr_array_add(names, (char *)option->long_name);
    g_ptr_array_add(names, NULL);
    const char *near = suggest(typed, (const char *const *)names->pdata);
    for (char **name = (char **)names->pdata; !near && *name; name++)
        near = strlen(typed) > 2 && g_str_has_prefix(*name, typed) ? *name : NULL;
    return near;
}

char *option_explain_mistake(const GError *cause, const GOptionEntry *options, const char *advice)
{
    /* The message is all that GOption tells of the culprit. Its value is left out, since it may be a secret. */
    GString *text = g_string_new_len(cause->message, (gssize)strcspn(cause->message, "="));
    text->str[0] = g_ascii_tolower(text->str[0]);
    const char *culprit = cause->code == G_OPTION_ERROR_UNKNOWN_OPTION ? strchr(text->str, '-') : NULL;
    const char *near = culprit ? likely_meant(culprit + strspn(culprit, "-"), options) : NULL;
    g_string_append(text, "\nhint: ");
    if (near)
        g_string_append_printf(text, "Did you mean \"--%s\"? ", near);
    return g_string_free(g_string_append(text, advice), false);
}
