#include "common/error.h"

#include <errno.h>
#include <string.h>

bool fail(GError **error, const char *error_class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_string(error_class), 0, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "batch.io", "%s: %s", action, cause);
}

const char *error_class(const GError *error)
{
    return g_quark_to_string(error->domain);
}

int error_class_match(const char *rule, const char *raised)
{
    /* Widest first, as in Java. */
    static const char *const roots[] = {"java.lang.Throwable", "java.lang.Exception", "java.lang.RuntimeException"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (g_str_equal(rule, roots[i]))
            return (int)i;
    size_t length = strlen(rule);
    bool covers = strncmp(rule, raised, length) == 0 && (raised[length] == '\0' || raised[length] == '.');
    return covers ? (int)(G_N_ELEMENTS(roots) + length) : -1;
}
