#include "batchctl/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "batchctl/words.h"
#include "common/limits.h"
#include "common/suggest.h"

/* The kinds for file names are the ones that GOption leaves as typed, whatever the locale. */
#define FLAG(name, letter, field, help)                                 \
    {                                                                   \
        name, letter, 0, G_OPTION_ARG_NONE, &options->field, help, NULL \
    }
#define TEXT(name, value, field, help)                                  \
    {                                                                   \
        name, 0, 0, G_OPTION_ARG_FILENAME, &options->field, help, value \
    }
#define LIST(name, letter, value, field, help)                                     \
    {                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->field, help, value \
    }

static GArray *global_entries(Options *options)
{
    const GOptionEntry entries[] = {
        TEXT("coordinator", "URL,...", coordinator, "Use this cluster in place of local mode"),
        TEXT("key", "FILE", key, "The key for the cluster"),
        TEXT("state", "DIR", state, "Local mode's folder (~/.local/state/batchyard)"),
        TEXT("slots", "N", slots, "Local mode's tasks at once (one per core)"),
        FLAG("json", 0, json, "Print one JSON value"),
    };
    return g_array_append_vals(g_array_new(true, true, sizeof(GOptionEntry)), entries, G_N_ELEMENTS(entries));
}

static GArray *command_entries(const Command *command, Options *options)
{
    const struct {
        unsigned set;
        GOptionEntry entry;
    } rows[] = {
        {TAKES_INSTANCE, FLAG("new", 0, fresh, "Make a new instance, whatever came before")},
        {TAKES_INSTANCE, TEXT("next", "NAME", next, "Set this parameter to its last value plus one")},
        {TAKES_INPUTS, LIST("params", 0, "FILE", typed.parameter_files, "Read parameters from a .properties file")},
        {TAKES_INPUTS, LIST("define", 'D', "name=value", typed.settings, "Give a setting, or with @FILE many")},
        {TAKES_PATH, LIST("path", 0, "DIR", typed.search_path, "Look for artifacts in this folder too")},
        {TAKES_RESTART, FLAG("no-wait", 0, no_wait, "Print the new execution's id, and return")},
        {TAKES_RESTART, LIST("skip-step", 0, "STEP", skip_steps, "Go past this step without running it")},
        {TAKES_RESTART, LIST("rerun-step", 0, "STEP", rerun_steps, "Run this step again from its beginning")},
        {TAKES_STATUS, TEXT("status", "STATUS", status, "List only those with this batch status")},
        {TAKES_PAGE, TEXT("limit", "N", limit, "List at most this many (100)")},
        {TAKES_PAGE, TEXT("offset", "N", offset, "Leave out this many first")},
        {TAKES_FORCE, FLAG("force", 0, force, "Kill what is running, in place of asking it")},
        {TAKES_FOLLOW, FLAG("follow", 'f', follow, "Go on printing until the execution ends")},
        {TAKES_NO_REFS, FLAG("no-refs", 0, no_refs, "Check the XML alone")},
        {TAKES_AGE, TEXT("older-than", "30d", older_than, "Those that ended longer ago than this")},
        {TAKES_ROLE, TEXT("replace", "ROLE", replace, "Make a new key for this role; the old one still works")},
        {TAKES_ROLE, TEXT("revoke", "ROLE", revoke, "Accept no key of this role but the one now in DIR")},
        {TAKES_DOT, FLAG("dot", 0, dot, "Print Graphviz's DOT language")},
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (command->options & rows[i].set)
            g_array_append_val(entries, rows[i].entry);
    return entries;
}

static char *did_you_mean(const char *typed, GStrvBuilder *known, const char *dashes)
{
    g_auto(GStrv) choices = g_strv_builder_end(known);
    const char *near = suggest(typed, (const char *const *)choices);
    return near && !g_str_equal(near, typed) ? g_strdup_printf("Did you mean \"%s%s\"? ", dashes, near) : g_strdup("");
}

static bool explain_mistake(const GError *cause, const GOptionEntry *entries, const Command *command, GError **error)
{
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        g_strv_builder_add(known, entry->long_name);
    /* The message is all that GOption tells of the culprit. Its value is left out, since it may be a secret. */
    g_autofree char *message = g_strndup(cause->message, strcspn(cause->message, "="));
    message[0] = g_ascii_tolower(message[0]);
    const char *dashes = strstr(message, "--");
    g_autofree char *guess = dashes ? did_you_mean(dashes + 2, known, "--") : g_strdup("");
    if (!command)
        return fail(error, ERROR_USAGE, "%s\nhint: %sA command's own options go after it. See: batchctl --help",
                    message, guess);
    return fail(error, ERROR_USAGE, "%s\nhint: %sSee: batchctl %s --help", message, guess, command->name);
}

/* Adds the global options to `entries`, and takes all of them out of `words`. */
static bool parse(GOptionContext *context, GArray *entries, const Command *command, Options *options, char ***words,
                  GError **error)
{
    g_autoptr(GArray) globals = global_entries(options);
    const GOptionEntry version = FLAG("version", 0, version, "Print the version");
    g_array_append_val(g_array_append_vals(entries, globals->data, globals->len), version);
    g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, words, &cause))
        return explain_mistake(cause, (GOptionEntry *)entries->data, command, error);
    if (options->version) {
        g_print("batchctl %s\n", BATCHYARD_VERSION);
        exit(EXIT_SUCCESS);
    }
    return true;
}

static char *overview(void)
{
    GString *text = g_string_new("Runs Jakarta Batch jobs, on this machine or on a cluster.\n\nCommands:");
    for (const Command *command = commands; command->name; command++)
        g_string_append_printf(text, "\n  %-12s%s", command->name, command->summary);
    return g_string_free(text, false);
}

static bool parse_up_to_command(Options *options, char ***words, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("COMMAND [ARGUMENT]...");
    g_autofree char *summary = overview();
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, "These options can also come from the environment: --key is BATCH_KEY.\n"
                                              "For a command's own options, see: batchctl COMMAND --help\n\n"
                                              "Example:\n  batchctl run payroll.xml input=march.csv");
    g_option_context_set_strict_posix(context, true);
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(GOptionEntry));
    if (!parse(context, entries, NULL, options, words, error))
        return false;
    g_autofree char *help = (*words)[1] ? NULL : g_option_context_get_help(context, true, NULL);
    return !help || fail(error, ERROR_USAGE, "no command was given\n\n%s", g_strchomp(help));
}

static const Command *find_command(const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const Command *command = commands; command->name; command++) {
        if (g_str_equal(command->name, name))
            return command;
        g_strv_builder_add(known, command->name);
    }
    g_autofree char *guess = did_you_mean(name, known, "");
    fail(error, ERROR_USAGE, "\"%s\" is not a command\nhint: %sSee: batchctl --help", name, guess);
    return NULL;
}

static bool parse_after_command(const Command *command, Invocation *invocation, char ***words, GError **error)
{
    g_autofree char *usage = g_strchomp(g_strjoin(" ", command->name, command->arguments, NULL));
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    g_autofree char *example = g_strconcat("Example:\n  batchctl ", command->example, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, example);
    g_autoptr(GArray) entries = command_entries(command, &invocation->options);
    const GOptionEntry rest = {G_OPTION_REMAINING,     0,    0,   G_OPTION_ARG_FILENAME_ARRAY,
                               &invocation->arguments, NULL, NULL};
    g_array_append_val(entries, rest);
    if (!parse(context, entries, command, &invocation->options, words, error))
        return false;
    if (!invocation->arguments)
        invocation->arguments = g_new0(char *, 1);
    unsigned count = g_strv_length(invocation->arguments);
    return (count >= command->fewest && count <= command->most) ||
           fail(error, ERROR_USAGE, "too %s arguments for: batchctl %s\nhint: For example: batchctl %s",
                count < command->fewest ? "few" : "many", usage, command->example);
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
    g_autoptr(GArray) globals = global_entries(&invocation->options);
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
    const Command *command =
        parse_up_to_command(&invocation->options, &words, error) ? find_command(words[1], error) : NULL;
    if (!command)
        return NULL;
    g_auto(GStrv) rest = words_from_command(words);
    return parse_after_command(command, invocation, &rest, error) && read_global_options(invocation, error) ? command
                                                                                                            : NULL;
}
