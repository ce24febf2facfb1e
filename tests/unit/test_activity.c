/* What real processes are seen to do. */
#include <dlfcn.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/artifacts/command/activity.h"

static pid_t doomed;

/* Takes the place of GLib's, so that a process ends, and is reaped, just when its threads are about to be listed. */
GDir *g_dir_open(const char *path, guint flags, GError **error)
{
    __typeof__(g_dir_open) *real = dlsym(RTLD_NEXT, "g_dir_open");
    GDir *listing = real(path, flags, error);
    if (doomed) {
        kill(doomed, SIGKILL);
        waitpid(doomed, NULL, 0);
        doomed = 0;
    }
    return listing;
}

static void test_a_process_that_ends_while_it_is_looked_at_is_not_at_rest(void)
{
    GPid cat = 0;
    int input = -1;
    g_assert_true(g_spawn_async_with_pipes(NULL, (char *[]){"cat", NULL}, NULL,
                                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &cat, &input,
                                           NULL, NULL, NULL));
    while (activity_below(getpid()) == ACTIVITY_BUSY)
        g_usleep(1000);
    doomed = cat;
    g_assert_cmpint(activity_below(getpid()), ==, ACTIVITY_BUSY);
    g_assert_cmpint(doomed, ==, 0);
    close(input);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/activity/ends-while-looked-at", test_a_process_that_ends_while_it_is_looked_at_is_not_at_rest);
    return g_test_run();
}
