/* What the next try makes of each state in which a crash can leave a move to another file system. */
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/crossing.h"
#include "worker/artifacts/folder/tree.h"

#define KEY "key"

/* Files are written as their names, or as the purposes of hidden ones after a dot. */
static const struct Case {
    const char *name, *files;
    bool succeeds;
    const char *left;
} cases[] = {
    {"/crossing/while-copying", "from .copying", true, "to"}, {"/crossing/after-copying", "from .copy", true, "to"},
    {"/crossing/source-aside", ".moved .copy", true, "to"},   {"/crossing/copy-named", ".moved to", true, "to"},
    {"/crossing/copy-lost", ".moved", false, "from"},
};

static void check_case(const void *row)
{
    const struct Case *c = row;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_auto(GStrv) files = g_strsplit(c->files, " ", -1);
    for (char **file = files; *file; file++) {
        g_autofree char *path =
            **file == '.' ? disk_hidden_path(folder, KEY, *file + 1) : g_build_filename(folder, *file, NULL);
        g_assert_true(g_file_set_contents(path, g_str_equal(*file, ".copying") ? "da" : "data", -1, NULL));
    }
    g_autofree char *from = g_build_filename(folder, "from", NULL), *to = g_build_filename(folder, "to", NULL);
    bool moved = crossing_is_pending(from, KEY) ? crossing_finish(from, to, KEY, NULL)
                                                : crossing_move(NULL, from, to, KEY, NULL);
    g_assert_cmpint(moved, ==, c->succeeds);

    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_assert_cmpstr(g_dir_read_name(listing), ==, c->left);
    g_assert_null(g_dir_read_name(listing));
    g_autofree char *content = NULL;
    g_assert_true(g_file_get_contents(moved ? to : from, &content, NULL, NULL));
    g_assert_cmpstr(content, ==, "data");
    g_assert_true(tree_remove_all(folder, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], check_case);
    return g_test_run();
}
