#include "batchctl/completion.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "batchctl/commands.h"
#include "batchctl/job_source.h"
#include "batchctl/terminal.h"
#include "common/collections.h"
#include "common/keys.h"
#include "worker/artifacts/catalog.h"

enum { PATIENCE_SECONDS = 1, MOST_NAMES = 1000, MOST_IDS = 20 };

typedef struct {
    Invocation *invocation; /* holds the options that have been typed */
    const Command *command;
    const char *first_argument;
    unsigned argument_count;
    const char *word;
} Line;

/* A name that would need escaping cannot be typed back, so it is left out. */
static void offer(const Line *line, const char *word, const char *meaning)
{
    g_autofree char *shown = terminal_escape(word);
    g_autofree char *shown_meaning = terminal_escape(meaning);
    if (g_str_has_prefix(word, line->word) && g_str_equal(word, shown))
        terminal_print(stdout, PLAIN, "%s\t%s\n", word, shown_meaning);
}

/* NULL if no coordinator is there to ask. */
static Response *ask(const Line *line, Request__Verb verb, uint32_t limit)
{
    g_autoptr(GError) ignored = NULL;
    Request request = request_of(verb, 0);
    request.limit = limit;
    return invocation_connect_if_running(line->invocation, &ignored)
               ? client_ask(line->invocation->client, &request, &ignored)
               : NULL;
}

static void offer_commands(const Line *line)
{
    for (const Command *command = commands; command->name; command++)
        offer(line, command->name, command->summary);
}

static GArray *entries_of(const Line *line)
{
    return options_entries(TAKES_ALWAYS | (line->command ? line->command->options : 0), &line->invocation->options);
}

static void offer_options(const Line *line)
{
    g_autoptr(GArray) entries = entries_of(line);
    for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++) {
        g_autofree char *word = g_strconcat("--", entry->long_name, NULL);
        offer(line, word, entry->description);
    }
}

static void offer_statuses(const Line *line)
{
    for (Status status = 0; status < status__descriptor.n_values; status++)
        offer(line, status_name(status), NULL);
}

static void offer_roles(const Line *line)
{
    for (KeyRole role = KEY_COORDINATOR; role > KEY_NONE; role--)
        offer(line, key_role_name(role), NULL);
}

static void offer_builtins(const Line *line)
{
    for (const CatalogEntry *entry = catalog; entry->name; entry++)
        offer(line, entry->name, entry->summary);
}

/* Listings know a job by its id, and the other commands by the name that it is stored under. */
static void offer_jobs(const Line *line)
{
    bool by_id = line->command->options & TAKES_PAGE;
    g_auto(GStrv) at_hand = job_file_names(line->invocation->options.typed.search_path);
    for (char **name = at_hand; !by_id && *name; name++)
        offer(line, *name, NULL);
    g_autoptr(Response) response = ask(line, REQUEST__VERB__JOBS, MOST_NAMES);
    g_auto(GStrv) noted =
        !response && !by_id && line->invocation->local ? local_deployments(line->invocation->local) : NULL;
    for (char **name = noted; name && *name; name++)
        offer(line, *name, "deployed");
    for (size_t i = 0; response && i < response->n_jobs; i++) {
        const JobInfo *job = response->jobs[i];
        if (by_id)
            offer(line, job->job_name, NULL);
        for (size_t n = 0; !by_id && n < job->n_deployed_as; n++)
            offer(line, job->deployed_as[n], "deployed");
    }
}

static void offer_executions(const Line *line)
{
    g_autoptr(Response) response = ask(line, REQUEST__VERB__EXECUTIONS, MOST_IDS);
    for (size_t i = 0; response && i < response->n_executions; i++) {
        const ExecutionInfo *execution = response->executions[i];
        g_autofree char *id = g_strdup_printf("%" PRIu64, execution->execution_id);
        g_autofree char *meaning = g_strjoin(" ", execution->job_name, status_name(execution->batch_status), NULL);
        offer(line, id, meaning);
    }
}

static void offer_workers(const Line *line)
{
    g_autoptr(Response) response = ask(line, REQUEST__VERB__WORKERS, MOST_NAMES);
    for (size_t i = 0; response && i < response->n_workers; i++)
        offer(line, response->workers[i]->name, response->workers[i]->host);
}

static void offer_parameters(const Line *line)
{
    g_autoptr(GError) ignored = NULL;
    const char *name = line->first_argument;
    g_autofree char *file = name ? job_file_find(name, line->invocation->options.typed.search_path) : NULL;
    g_autoptr(Launch) source = file ? job_source_find(line->invocation, name, &ignored) : NULL;
    g_autoptr(JslJob) job = source ? launch_job(source, &ignored) : NULL;
    if (!job)
        return;
    FOR_EACH (const JslParameter, parameter, job->parameters) {
        g_autofree char *word = g_strconcat(parameter->name, "=", NULL);
        offer(line, word, parameter->description);
    }
}

/* `placeholder` is what the help shows in the word's place. */
static void complete(const Line *line, const char *placeholder)
{
    static const struct {
        const char *placeholder, *paths;
        void (*offer)(const Line *line);
    } kinds[] = {
        {"COMMAND", "none", offer_commands},
        {"OPTION", "none", offer_options},
        {"FILE...", "jobs", NULL},
        {"FILE", "files", NULL},
        {"DIR", "folders", NULL},
        {"JOB", "jobs", offer_jobs},
        {"ID", "none", offer_executions},
        {"STATUS", "none", offer_statuses},
        {"ROLE", "none", offer_roles},
        {"REF", "none", offer_builtins},
        {"WORKER", "none", offer_workers},
        {"name=value]...", "none", offer_parameters},
        {"", "none", NULL},
    };
    size_t i = 0;
    while (!g_str_has_prefix(placeholder + (*placeholder == '['), kinds[i].placeholder))
        i++;
    terminal_print(stdout, PLAIN, "%s\n", kinds[i].paths);
    if (kinds[i].offer)
        kinds[i].offer(line);
}

static void complete_argument(const Line *line)
{
    const Command *command = line->command;
    const char *last = strrchr(command->arguments, ' ');
    if (line->argument_count >= command->most)
        complete(line, "");
    else if (!line->argument_count || !last)
        complete(line, command->arguments);
    else
        complete(line, strchr(line->word, '=') ? "FILE" : last + 1);
}

/* The option that the word names, as --name, --name=value or -n, if it takes a value. Otherwise all zeros. */
static GOptionEntry option_with_value(const Line *line, const char *word)
{
    g_autoptr(GArray) entries = entries_of(line);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++) {
        g_autofree char *in_full = g_strconcat("--", entry->long_name, NULL);
        const char letter[] = {'-', entry->short_name, '\0'};
        if (entry->arg_description && (g_str_equal(name, in_full) || (entry->short_name && g_str_equal(name, letter))))
            return *entry;
    }
    return (GOptionEntry){0};
}

/* Of a list, only the last is kept, which is enough to find most jobs by. */
static void note_value(const GOptionEntry *option, const char *typed)
{
    g_autofree char *value =
        g_str_has_prefix(typed, "~/") ? g_build_filename(g_get_home_dir(), typed + 1, NULL) : g_strdup(typed);
    if (option->arg == G_OPTION_ARG_FILENAME) {
        set_string(option->arg_data, value);
    } else {
        g_strfreev(*(char ***)option->arg_data);
        *(char ***)option->arg_data = g_strdupv((char *[]){value, NULL});
    }
}

/* Reads the words before the last. Returns the option whose value the last one is, or all zeros. */
static GOptionEntry read_line(Line *line, char **words)
{
    GOptionEntry awaiting = {0};
    for (; words[1]; words++) {
        GOptionEntry option = option_with_value(line, *words);
        const char *equals = strchr(*words, '=');
        if (awaiting.long_name)
            note_value(&awaiting, *words);
        else if (option.long_name && equals)
            note_value(&option, equals + 1);
        else if (**words != '-' && !line->command)
            line->command = command_named(*words);
        else if (**words != '-' && line->argument_count++ == 0)
            line->first_argument = *words;
        awaiting = awaiting.long_name || equals ? (GOptionEntry){0} : option;
    }
    line->word = *words;
    GOptionEntry joined = option_with_value(line, line->word);
    if (awaiting.long_name || !joined.long_name || !strchr(line->word, '='))
        return awaiting;
    line->word = strchr(line->word, '=') + 1;
    return joined;
}

static void give_up(int number)
{
    _exit(EXIT_SUCCESS);
}

int completion_main(char **words)
{
    /* An alarm also ends what no time-out of ours would: looking up a host's name, or a stalled file system. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    (void)signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);

    g_auto(Invocation) invocation = {0};
    Line line = {.invocation = &invocation};
    GOptionEntry option = read_line(&line, words);
    g_autoptr(GArray) globals = options_entries(TAKES_GLOBAL, &invocation.options);
    program_read_environment((GOptionEntry *)globals->data);
    if (option.long_name)
        complete(&line, option.arg_description);
    else if (*line.word == '-')
        complete(&line, "OPTION");
    else if (!line.command)
        complete(&line, "COMMAND");
    else
        complete_argument(&line);
    return EXIT_SUCCESS;
}
