#include "batchctl/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "batchctl/help.h"
#include "batchctl/words.h"
#include "common/limits.h"
#include "common/option.h"

static bool explain_mistake(const GError *cause, const GOptionEntry *entries, const Command *command, GError **error)
{
    bool has_parameters = command && cause->code == G_OPTION_ERROR_UNKNOWN_OPTION && strstr(command->arguments, "=");
    const char *parameters = has_parameters ? "A job's parameter is name=value, with no dashes. " : "";
    g_autofree char *advice = command ? g_strdup_printf("%sSee: batchctl %s --help", parameters, command->name)
                                      : g_strdup("A command's own options go after it. See: batchctl --help");
    g_autofree char *message = option_explain_mistake(cause, entries, advice);
    return fail(error, ERROR_USAGE, "%s", message);
}

G_GNUC_NORETURN static void answer_and_exit(char *taken)
{
    g_print("%s\n", taken);
    g_free(taken);
    exit(EXIT_SUCCESS);
}

/* With no command, takes the options that come before one out of `words`. With one, takes all, and its arguments. */
static bool parse(const Command *command, Invocation *invocation, char ***words, GError **error)
{
    Options *options = &invocation->options;
    g_autoptr(GArray) entries = options_entries(TAKES_ALWAYS | (command ? command->options : 0), options);
    const GOptionEntry rest = {
        .long_name = G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &invocation->arguments};
    if (command)
        g_array_append_val(entries, rest);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, !command);
    g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, words, &cause))
        return explain_mistake(cause, (GOptionEntry *)entries->data, command, error);
    if (options->version)
        answer_and_exit(g_strdup("batchctl " BATCHYARD_VERSION));
    if (options->help && (command || !(*words)[1]))
        answer_and_exit(command ? help_of_command(command) : help_overview());
    return true;
}

static const Command *find_command(const char *name, GError **error)
{
    if (!name) {
        g_autofree char *help = help_overview();
        fail(error, ERROR_USAGE, "no command was given\n\n%s", help);
        return NULL;
    }
    const Command *found = command_named(name);
    if (found)
        return found;
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const Command *command = commands; command->name; command++)
        g_strv_builder_add(known, command->name);
    g_autofree char *guess = g_str_has_suffix(name, ".xml") ? g_strdup_printf("Did you mean \"run %s\"? ", name)
                                                            : words_for_guess(name, known);
    fail(error, ERROR_USAGE, "\"%s\" is not a command\nhint: %sSee: batchctl --help", name, guess);
    return NULL;
}

static bool check_arguments(const Command *command, Invocation *invocation, GError **error)
{
    if (!invocation->arguments)
        invocation->arguments = g_new0(char *, 1);
    unsigned count = g_strv_length(invocation->arguments);
    g_autofree char *usage = help_usage(command);
    return (count >= command->fewest && count <= command->most) ||
           fail(error, ERROR_USAGE, "too %s arguments for: batchctl %s\nhint: For example: %.*s",
                count < command->fewest ? "few" : "many", usage, (int)strcspn(command->examples, "\n"),
                command->examples);
}

/* The command and what follows it, with Java's -Dname=value in a spelling that GOption knows. */
static char **words_from_command(char **words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool options_ended = false;
    for (char **word = words + 1; *word; word++) {
        options_ended |= g_str_equal(*word, "--");
        if (!options_ended && g_str_has_prefix(*word, "-D") && (*word)[2])
            g_strv_builder_add_many(builder, "-D", *word + 2, NULL);
        else
            g_strv_builder_add(builder, *word);
    }
    return g_strv_builder_end(builder);
}

static bool read_global_options(Invocation *invocation, GError **error)
{
    g_autoptr(GArray) globals = options_entries(TAKES_GLOBAL, &invocation->options);
    g_autoptr(GString) prefix = g_string_new("batchctl");
    for (const GOptionEntry *entry = (GOptionEntry *)globals->data; entry->long_name; entry++) {
        const char *value = entry->arg == G_OPTION_ARG_FILENAME ? *(char **)entry->arg_data : NULL;
        if (!value)
            continue;
        /* Most likely a shell variable that was never set, and the default would reach another history. */
        if (!*value)
            return fail(error, ERROR_USAGE, "--%s is empty", entry->long_name);
        g_autofree char *quoted = words_for_shell(value);
        g_string_append_printf(prefix, " --%s %s", entry->long_name, quoted);
    }
    invocation->prefix = g_strdup(prefix->str);
    program_read_environment((GOptionEntry *)globals->data);
    return true;
}

/* "help" and "help run" stand for "--help" and "run --help". */
static char **words_of(char **argv)
{
    if (g_strcmp0(argv[1], "help") != 0)
        return g_strdupv(argv);
    return g_strdupv((char *[]){argv[0], argv[2] ? argv[2] : "--help", "--help", NULL});
}

const Command *command_line_read(char **argv, Invocation *invocation, GError **error)
{
    g_auto(GStrv) words = words_of(argv);
    const Command *command = parse(NULL, invocation, &words, error) ? find_command(words[1], error) : NULL;
    if (!command)
        return NULL;
    g_auto(GStrv) rest = words_from_command(words);
    bool read = parse(command, invocation, &rest, error) && check_arguments(command, invocation, error) &&
                read_global_options(invocation, error);
    return read ? command : NULL;
}
