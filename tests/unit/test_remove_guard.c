/* The guard only looks, so these cases can name the real root. */
#include <string.h>

#include "worker/artifacts/folder/guard.h"

#define LAUNCHED "/usr/bin"

static const struct Case {
    const char *name, *path, *refusal;
} cases[] = {
    {"empty", "", "empty path"},
    {"blank", " \n", "empty path"},
    {"root", "/", "the root"},
    {"root-with-slashes", "///", "the root"},
    {"root-with-dots", "/./.", "the root"},
    {"root-by-a-detour", "/usr/../", "the root"},
    {"root-by-a-missing-folder", "/no-such-folder/..", "the root"},
    {"root-from-below", "../../../..", "the root"},
    {"root-through-a-link", "/proc/self/root/usr/..", "the root"},
    {"launch-folder", ".", "launched from"},
    {"launch-folder-by-name", "../bin/", "launched from"},
    {"above-the-launch-folder", "/usr", "launched from"},
    {"within-the-launch-folder", "env", NULL},
    {"beside-the-launch-folder", "../lib", NULL},
    {"link-to-the-root", "/proc/self/root/", NULL},
    {"missing", "/no-such-folder", NULL},
};

static void check_case(const void *row)
{
    const struct Case *c = row;
    g_autoptr(GError) error = NULL;
    g_autofree char *trimmed = guard_trim(c->path);
    g_assert_cmpint(guard_check(trimmed, LAUNCHED, "remove", &error), ==, !c->refusal);
    g_assert_true(!c->refusal || strstr(error->message, c->refusal));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/guard/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    return g_test_run();
}
