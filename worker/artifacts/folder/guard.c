#include "worker/artifacts/folder/guard.h"

#include <string.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/path.h"

char *guard_trim(const char *path)
{
    GString *trimmed = g_string_new(path);
    while (trimmed->len > 1 && (g_str_has_suffix(trimmed->str, "/") || g_str_has_suffix(trimmed->str, "/.")))
        g_string_truncate(trimmed, trimmed->len - 1);
    return g_string_free(trimmed, false);
}

static bool is_same(const struct stat *status, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

/* Files are compared, and not their names, since a folder can be mounted in two places. */
static bool holds(const struct stat *status, const char *launched)
{
    g_autofree char *folder = path_resolve(launched, NULL);
    for (char *slash = NULL; (slash = strrchr(folder, '/')); *slash = '\0')
        if (is_same(status, folder))
            return true;
    return false;
}

bool guard_check(const char *trimmed, const char *launched, const char *verb, GError **error)
{
    if (!trimmed[strspn(trimmed, " \t\r\n")])
        return fail(error, "batch.config", "refusing to %s an empty path", verb);
    g_autofree char *absolute = g_canonicalize_filename(trimmed, launched);
    g_autofree char *given =
        g_path_is_absolute(trimmed) ? g_strdup(trimmed) : g_build_filename(launched, trimmed, NULL);
    struct stat status;
    if (lstat(given, &status) != 0 && lstat(absolute, &status) != 0)
        return true;
    if (is_same(&status, "/"))
        return fail(error, "batch.config", "refusing to %s \"%s\", which is the root", verb, trimmed);
    return !holds(&status, launched) ||
           fail(error, "batch.config", "refusing to %s \"%s\": the job was launched from within it", verb, trimmed);
}

bool guard_check_links(const char *trimmed, GError **error)
{
    for (const char *slash = trimmed; *slash && (slash = strchr(slash + 1, '/'));) {
        g_autofree char *leading = g_strndup(trimmed, (size_t)(slash - trimmed));
        if (g_file_test(leading, G_FILE_TEST_IS_SYMLINK)) {
            g_autofree char *target = path_resolve(leading, NULL);
            return fail(error, "batch.config",
                        "refusing to remove \"%s\": \"%s\" is a link\nhint: If its target is meant, write \"%s%s\".",
                        trimmed, leading, target, slash);
        }
    }
    return true;
}
