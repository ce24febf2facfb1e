#include "batchctl/help.h"

#include <stdlib.h>

#include "batchctl/words.h"
#include "common/manual.h"
#include "common/option.h"

#define SUMMARY "Runs Jakarta Batch jobs, on this machine or on a cluster."
#define ARGUMENTS "[OPTION]... COMMAND [ARGUMENT]..."
#define ABOUT_VARIABLES "A global option that is not given is read from its variable: --key from BATCH_KEY."

enum { HELP_WIDTH = 80, OPTION_WIDTH = 25 };

char *help_usage(const Command *command)
{
    return g_strchomp(g_strjoin(" ", command->name, command->arguments, NULL));
}

static void add_options(GString *text, unsigned sets, void (*add)(GString *, const char *, const char *))
{
    Options unused;
    g_autoptr(GArray) entries = options_entries(sets, &unused);
    for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++) {
        g_autofree char *synopsis = option_synopsis(entry);
        add(text, synopsis, entry->description);
    }
}

static void add_help_row(GString *text, const char *synopsis, const char *meaning)
{
    g_string_append_printf(text, "\n  %-*s", OPTION_WIDTH, synopsis);
    words_wrap(text, meaning, HELP_WIDTH);
}

static void add_examples(GString *text, const char *examples)
{
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    g_string_append(text, lines[1] ? "\n\nExamples:" : "\n\nExample:");
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "\n  %s", *line);
}

char *help_overview(void)
{
    GString *text = g_string_new("Usage: batchctl " ARGUMENTS "\n\n" SUMMARY);
    for (const Command *command = commands; command->name; command++) {
        if (command->heading)
            g_string_append_printf(text, "\n\n%s:", command->heading);
        g_string_append_printf(text, "\n  %-12s%s", command->name, command->summary);
    }
    g_string_append(text, "\n\nGlobal options:");
    add_options(text, TAKES_ALWAYS, add_help_row);
    g_string_append(text, "\n\n");
    words_wrap(text, ABOUT_VARIABLES " For a command's own options, see: batchctl COMMAND --help", HELP_WIDTH);
    add_examples(text, commands->examples);
    return g_string_free(text, false);
}

char *help_of_command(const Command *command)
{
    g_autofree char *usage = help_usage(command);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Usage: batchctl %s\n\n%s.\n\n", usage, command->summary);
    words_wrap(text, command->details, HELP_WIDTH);
    if (command->options)
        add_options(g_string_append(text, "\n\nOptions:"), command->options, add_help_row);
    add_options(g_string_append(text, "\n\nGlobal options:"), TAKES_GLOBAL, add_help_row);
    add_examples(text, command->examples);
    return g_string_free(text, false);
}

static void add_commands(GString *page)
{
    for (const Command *command = commands; command->name; command++) {
        g_autofree char *usage = help_usage(command);
        g_autofree char *text = g_strconcat(command->summary, ". ", command->details, NULL);
        manual_subsection(page, usage);
        manual_paragraph(page, text);
        add_options(page, command->options, manual_term);
        manual_example(page, command->examples);
    }
}

static void add_exit_codes(GString *page)
{
    static const struct {
        int code;
        const char *meaning;
    } codes[] = {
        {EXIT_SUCCESS, "Done. From run, restart and wait: the execution is COMPLETED."},
        {EXIT_JOB_FAILED, "It is FAILED, or has been abandoned. From try: a step would fail."},
        {EXIT_USAGE, "Bad usage, job file or parameters."},
        {EXIT_JOB_STOPPED, "It is STOPPED."},
        {EXIT_REFUSED, "Refused: still running, not restartable, no such id, or not allowed with this key."},
        {EXIT_UNREACHABLE, "No coordinator answers or knows the key, or local mode cannot start."},
        {EXIT_ALREADY_COMPLETED, "That instance has already completed."},
        {EXIT_INTERRUPTED, "Interrupted without waiting for the end."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        g_autofree char *code = g_strdup_printf("%d", codes[i].code);
        manual_term(page, code, codes[i].meaning);
    }
}

char *help_manual(void)
{
    GString *page = manual_new(SUMMARY, ARGUMENTS);
    manual_section(page, "DESCRIPTION");
    manual_paragraph(page, "batchctl launches jobs and looks after them. With no --coordinator it runs them in local "
                           "mode: it starts a private Redis, a coordinator and a worker, which go away when idle.");
    manual_paragraph(page, "Each run of a job is an execution. ID stands for an execution's number.");
    manual_section(page, "OPTIONS");
    manual_paragraph(page, "These global options go before or after the command. A command's own go after it.");
    add_options(page, TAKES_ALWAYS, manual_term);
    manual_section(page, "COMMANDS");
    add_commands(page);
    manual_section(page, "ENVIRONMENT");
    manual_paragraph(page, ABOUT_VARIABLES);
    manual_term(page, "NO_COLOR", "Turns colour off, unless it is empty.");
    manual_term(page, "TERM", "If it is dumb, a terminal is written to as a pipe is: plain lines, and no colour.");
    manual_section(page, "FILES");
    manual_term(page, "$XDG_STATE_HOME/batchyard",
                "Local mode's history and log, unless --state names another folder.");
    manual_section(page, "EXIT STATUS");
    add_exit_codes(page);
    return manual_finish(page);
}
