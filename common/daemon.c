#include "common/daemon.h"

#include <stdlib.h>

#include "common/error.h"
#include "common/health.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/program.h"

static char *format, *health_socket, *probe;
static gboolean version;

static const GOptionEntry settings[] = {
    {"log-format", 0, 0, G_OPTION_ARG_FILENAME, &format, "How it writes its log on stderr (text)", "text|json"},
    {"health-socket", 0, 0, G_OPTION_ARG_FILENAME, &health_socket, "A Unix socket on which it answers --probe", "PATH"},
    {0},
};

/* These never come from the environment, where they would keep the daemon itself from running. */
static const GOptionEntry questions[] = {
    {"probe", 0, 0, G_OPTION_ARG_FILENAME, &probe, "Ask the one at --health-socket how it is, and exit", "live|ready"},
    {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
    {0},
};

const char *daemon_parse_options(int argc, char **argv, const char *summary, const GOptionEntry *options)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, "Each setting can also come from the environment: --key is BATCH_KEY.");
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, settings, NULL);
    g_option_context_add_main_entries(context, questions, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        program_exit(EXIT_USAGE, "%s", error->message);
    if (argc > 1)
        program_exit(EXIT_USAGE, "unexpected argument \"%s\"", argv[1]);
    if (version) {
        g_print("%s %s\n", g_get_prgname(), BATCHYARD_VERSION);
        exit(EXIT_SUCCESS);
    }
    program_read_environment(options);
    program_read_environment(settings);
    if (probe)
        health_probe(health_socket, probe);
    if (format && !log_set_format(format))
        program_exit(EXIT_USAGE, "--log-format must be text or json, not \"%s\"", format);
    return health_socket;
}

void daemon_fail(const GError *error)
{
    program_exit(g_str_equal(error_class(error), "batch.config") ? EXIT_USAGE : EXIT_FAILURE, "%s", error->message);
}
