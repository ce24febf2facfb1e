#include <glib/gstdio.h>

#include "batchctl/append_only_file.h"

#define BYTES(text) text, sizeof(text) - 1
#define SNAPSHOT "REDIS0009 some keys \xFF"

static const struct Case {
    const char *path, *content;
    size_t size, zeros_cut;
} cases[] = {
    {"/append-only-file/empty", BYTES(""), 0},
    {"/append-only-file/commands", BYTES("*1\r\n$4\r\nEXEC\r\n\0\0\0"), 3},
    {"/append-only-file/commands-after-a-snapshot", BYTES(SNAPSHOT "checksum*1\r\n$4\r\nEXEC\r\n\0\0\0"), 3},
    {"/append-only-file/checksum-ends-in-zero", BYTES(SNAPSHOT "checksu\0"), 0},
    {"/append-only-file/zeros-after-such-a-checksum", BYTES(SNAPSHOT "checks\0\0\0\0\0"), 3},
};

static void check(const void *row)
{
    const struct Case *c = row;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    g_assert_true(g_file_set_contents("appendonly.aof", c->content, (gssize)c->size, NULL));
    g_assert_true(append_only_file_mend(NULL));
    GStatBuf mended;
    g_assert_cmpint(g_stat("appendonly.aof", &mended), ==, 0);
    g_assert_cmpuint(mended.st_size, ==, c->size - c->zeros_cut);
    g_assert_cmpint(g_unlink("appendonly.aof"), ==, 0);
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    return g_test_run();
}
