/* batch-worker, which is also its own executors. */
#include <stdlib.h>
#include <unistd.h>

#include "common/daemon.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/program.h"
#include "worker/executor/executor.h"
#include "worker/supervisor.h"

enum { MOST_SLOTS = 4096 };

static char *coordinator, *key_file, *slots, *name, *idle_exit, *scratch;
static char **labels;
static gboolean resident;

static const GOptionEntry entries[] = {
    {"coordinator", 0, 0, G_OPTION_ARG_FILENAME, &coordinator, "Its coordinators, separated by commas",
     "tcp://HOST:PORT"},
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key_file, "The worker.key from batchctl keygen", "FILE"},
    {"slots", 0, 0, G_OPTION_ARG_FILENAME, &slots, "How many partitions it runs at once (one per core)", "N"},
    {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &labels, "A label for batch.workers to ask for; may be repeated", "L"},
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &name, "Its name; it replaces a worker that has it (HOST-PID)", "NAME"},
    {"idle-exit", 0, 0, G_OPTION_ARG_FILENAME, &idle_exit, "Leave after this long with no work", "60s"},
    {"scratch", 0, 0, G_OPTION_ARG_FILENAME, &scratch, "Where it keeps the jobs' files ($TMPDIR)", "DIR"},
    {"resident", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &resident, "Run job-scoped artifacts", NULL},
    {0},
};

static const Daemon program = {
    .summary = "Runs the steps and partitions that a Batchyard coordinator sends.",
    .example = "batch-worker --coordinator tcp://head:5555 --key keys/worker.key",
    .options = entries,
};

static bool read_options(WorkerOptions *options, GError **error)
{
    guint64 count = g_get_num_processors();
    if (!coordinator || !*coordinator)
        return fail(error, "batch.config", "which coordinator?\nhint: Give --coordinator tcp://HOST:PORT --key FILE.");
    if (slots && !g_ascii_string_to_unsigned(slots, 10, resident ? 0 : 1, MOST_SLOTS, &count, NULL))
        return fail(error, "batch.config", "--slots must be from 1 to %d, not \"%s\"", MOST_SLOTS, slots);
    if (idle_exit && !duration_parse(idle_exit, &options->idle_exit, error))
        return false;
    if (key_file && !(options->key = key_load(key_file, error)))
        return false;
    if (options->key && key_role(options->key) < KEY_WORKER)
        return fail(error, "batch.config", "\"%s\" is the %s's key, and a worker needs worker.key", key_file,
                    key_role_name(key_role(options->key)));
    options->endpoints = g_strsplit(coordinator, ",", -1);
    options->name = name && *name ? name : g_strdup_printf("%s-%d", g_get_host_name(), getpid());
    options->labels = labels;
    options->slots = (unsigned)count;
    options->resident = resident;
    options->scratch = scratch ? g_canonicalize_filename(scratch, NULL) : g_get_tmp_dir();
    return true;
}

int main(int argc, char **argv)
{
    program_init("batch-worker");
    spawn_init(argv);
    if (argc == 2 && g_str_equal(argv[1], EXECUTOR_ARGUMENT))
        return executor_main((const char *const *)argv);

    static WorkerOptions options;
    options.health_socket = daemon_parse_options(&program, argc, argv);
    g_autoptr(GError) error = NULL;
    if (!read_options(&options, &error) || !supervisor_run(&options, &error))
        daemon_fail(error);
    return EXIT_SUCCESS;
}
