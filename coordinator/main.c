/* batch-coordinator */
#include <stdlib.h>

#include "common/daemon.h"
#include "common/error.h"
#include "common/program.h"
#include "coordinator/server.h"

enum { DEFAULT_LEASE = 10000, SHORTEST_LEASE = 100, LONGEST_LEASE = 24 * 60 * 60 * 1000 };

static char *listen_at, *redis, *key_file, *lease, *idle_exit;
static gboolean local;

static const GOptionEntry entries[] = {
    {"listen", 0, 0, G_OPTION_ARG_FILENAME, &listen_at, "Where workers and batchctl connect", "tcp://0.0.0.0:5555"},
    {"redis", 0, 0, G_OPTION_ARG_FILENAME, &redis, "Its repository", "redis://127.0.0.1:6379"},
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key_file, "The coordinator.key from batchctl keygen", "FILE"},
    {"lease", 0, 0, G_OPTION_ARG_FILENAME, &lease, "How long a silent worker or coordinator keeps its work", "10s"},
    {"idle-exit", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &idle_exit, "Exit when idle for this long", "5s"},
    {"local", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &local, "Serve batchctl's local mode", NULL},
    {0},
};

static const Daemon program = {
    .summary = "Walks the jobs of a Batchyard cluster, and hands their work to workers.",
    .example = "batch-coordinator --listen tcp://0.0.0.0:5555 \\\n"
               "    --redis redis://127.0.0.1:6379 --key keys/coordinator.key",
    .options = entries,
};

static bool read_options(ServerOptions *options, const char *health_socket, GError **error)
{
    *options = (ServerOptions){listen_at, redis, key_file, health_socket, .lease = DEFAULT_LEASE, .local = local};
    const char *missing = !listen_at ? "--listen" : !redis ? "--redis" : !key_file ? "--key" : NULL;
    if (missing)
        return fail(error, "batch.config",
                    "%s is missing\nhint: batch-coordinator --listen tcp://0.0.0.0:5555 --redis redis://127.0.0.1:6379 "
                    "--key DIR/coordinator.key, after: batchctl keygen DIR",
                    missing);
    if ((lease && !duration_parse(lease, &options->lease, error)) ||
        (idle_exit && !duration_parse(idle_exit, &options->idle_exit, error)) ||
        !(options->key = key_load(key_file, error)))
        return false;
    if (options->lease < SHORTEST_LEASE || options->lease > LONGEST_LEASE)
        return fail(error, "batch.config", "--lease must be from 100ms to 24h, not %s", lease);
    return key_role(options->key) == KEY_COORDINATOR ||
           fail(error, "batch.config", "\"%s\" is the %s's key, and the coordinator needs coordinator.key", key_file,
                key_role_name(key_role(options->key)));
}

int main(int argc, char **argv)
{
    program_init("batch-coordinator");
    const char *health_socket = daemon_parse_options(&program, argc, argv);
    static ServerOptions options;
    g_autoptr(GError) error = NULL;
    if (!read_options(&options, health_socket, &error) || !server_run(&options, &error))
        daemon_fail(error);
    return EXIT_SUCCESS;
}
