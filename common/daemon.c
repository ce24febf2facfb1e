#include "common/daemon.h"

#include <stdlib.h>

#include "common/error.h"
#include "common/health.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/manual.h"
#include "common/option.h"
#include "common/program.h"

static char *format, *health_socket, *probe;
static gboolean version, manual;

static const GOptionEntry settings[] = {
    {"log-format", 0, 0, G_OPTION_ARG_FILENAME, &format, "How it writes its log on stderr (text)", "text|json"},
    {"health-socket", 0, 0, G_OPTION_ARG_FILENAME, &health_socket, "A Unix socket on which it answers --probe", "PATH"},
    {0},
};

/* These never come from the environment, where they would keep the daemon itself from running. */
static const GOptionEntry questions[] = {
    {"probe", 0, 0, G_OPTION_ARG_FILENAME, &probe, "Ask the one at --health-socket how it is, and exit", "live|ready"},
    {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
    {MANUAL_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &manual, "Print the manual page", NULL},
    {0},
};

static GArray *all_options(const Daemon *daemon)
{
    const GOptionEntry *const tables[] = {daemon->options, settings, questions};
    GArray *all = g_array_new(true, true, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const GOptionEntry *option = tables[i]; option->long_name; option++)
            g_array_append_vals(all, option, 1);
    return all;
}

static void parse_arguments(const Daemon *daemon, const GOptionEntry *all, int argc, char **argv)
{
    g_autoptr(GString) description = g_string_new(daemon->example);
    g_string_replace(description, "\n", "\n  ", 0);
    g_string_prepend(description,
                     "Each setting can also come from the environment: --key is BATCH_KEY.\n\nExample:\n  ");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, daemon->summary);
    g_option_context_set_description(context, description->str);
    g_option_context_add_main_entries(context, all, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        g_autofree char *advice = g_strdup_printf("See: %s --help", g_get_prgname());
        program_exit(EXIT_USAGE, "%s", option_explain_mistake(error, all, advice));
    }
    if (argc > 1)
        program_exit(EXIT_USAGE, "unexpected argument \"%s\"", argv[1]);
}

/* Returns false if it was only asked for a text, which it has printed. */
static bool read_command_line(const Daemon *daemon, int argc, char **argv)
{
    g_autoptr(GArray) options = all_options(daemon);
    const GOptionEntry *all = &g_array_index(options, GOptionEntry, 0);
    parse_arguments(daemon, all, argc, argv);
    if (version) {
        g_print("%s %s\n", g_get_prgname(), BATCHYARD_VERSION);
    } else if (manual) {
        g_autofree char *page = manual_of_daemon(daemon->summary, daemon->example, all);
        g_print("%s", page);
    }
    return !version && !manual;
}

const char *daemon_parse_options(const Daemon *daemon, int argc, char **argv)
{
    if (!read_command_line(daemon, argc, argv))
        exit(EXIT_SUCCESS);
    program_read_environment(daemon->options);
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
