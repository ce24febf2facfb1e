/* The commands that launch: run, submit and restart. */
#include "batchctl/launch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batchctl/afterword.h"
#include "batchctl/commands.h"
#include "batchctl/job_source.h"
#include "batchctl/summary.h"
#include "batchctl/watch.h"

enum { MOST_CONFLICTS = 1000 };

typedef struct {
    Invocation *invocation;
    const Launch *source; /* before preparation */
    bool waits;
    bool interrupted; /* while the launch was on its way */
} Launcher;

/* It can only be read by setting it, which two threads must not do at once. */
static void *read_umask(void *unused)
{
    static mode_t mask;
    umask(mask = umask(S_IRWXG | S_IRWXO));
    return &mask;
}

static Environment *capture_environment(void)
{
    Environment *environment = message_new(&environment__descriptor);
    for (char **variable = environ; *variable; variable++)
        APPEND(environment, variables, ((Binary){strlen(*variable), (uint8_t *)g_strdup(*variable)}));
    static GOnce once = G_ONCE_INIT;
    environment->umask = *(mode_t *)g_once(&once, read_umask, NULL);
    return environment;
}

static Launch *prepare(const Launcher *launcher, char **assignments, GError **error)
{
    const Options *options = &launcher->invocation->options;
    g_autoptr(Launch) launch = message_copy(launcher->source);
    launch->fresh = options->fresh;
    launch->next = g_strdup(options->next);
    g_autofree char *user = g_strdup_printf("%s@%s", g_get_user_name(), g_get_host_name());
    set_string(&launch->user, user);
    for (char **step = options->skip_steps; step && *step; step++)
        APPEND(launch, skip_steps, g_strdup(*step));
    for (char **step = options->rerun_steps; step && *step; step++)
        APPEND(launch, rerun_steps, g_strdup(*step));
    if (!options->coordinator)
        launch->environment = capture_environment();
    Typed typed = options->typed;
    typed.assignments = assignments;
    return launch_prepare(launch, &typed, !options->coordinator, error) ? g_steal_pointer(&launch) : NULL;
}

static Response *send_launch(Launcher *launcher, Launch *launch, GError **error)
{
    if (!invocation_connect(launcher->invocation, error))
        return NULL;
    Client *client = launcher->invocation->client;
    if (launcher->waits)
        client_catch_interrupts(client);
    Request request = request_of(REQUEST__VERB__LAUNCH, 0);
    request.launch = launch;
    g_autoptr(GError) cause = NULL;
    Response *response = invocation_ask(launcher->invocation, &request, &cause);
    /* The job may be running by now, and only the answer tells which execution to stop. */
    if (error_is(cause, ERROR_INTERRUPTED) && client_has_sent(client)) {
        launcher->interrupted = true;
        g_clear_error(&cause);
        response = invocation_ask(launcher->invocation, &request, &cause);
    }
    if (response)
        return response;
    bool unanswered = error_is(cause, ERROR_INTERRUPTED) || error_is(cause, ERROR_UNREACHABLE);
    if (unanswered && client_has_sent(client))
        fail(error, error_class(cause),
             "%s\nhint: The launch was sent but never confirmed, so the job may be running. See: %s executions",
             cause->message, launcher->invocation->prefix);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static Response *launch_with(Launcher *launcher, char **assignments, GError **error)
{
    g_autoptr(Launch) launch = prepare(launcher, assignments, error);
    Response *response = launch ? send_launch(launcher, launch, error) : NULL;
    if (error_is(*error, ERROR_COMPLETED))
        afterword_explain_refusal(launcher->invocation, launch, *error);
    return response;
}

/* NAME=N, for --next NAME. */
static char *next_assignment(Invocation *invocation, char *job_name, GError **error)
{
    Request request = request_of(REQUEST__VERB__JOBS, 0);
    request.name = job_name;
    request.limit = 1;
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    if (!response)
        return NULL;
    const char *name = invocation->options.next;
    const JobInfo *job = response->n_jobs ? response->jobs[0] : NULL;
    const char *last = job ? pair_find(job->last_numbers, job->n_last_numbers, name) : NULL;
    int64_t number = 0;
    if (last && !g_ascii_string_to_signed(last, 10, INT64_MIN, INT64_MAX - 1, &number, NULL)) {
        fail(error, ERROR_USAGE, "--next cannot count on from %s=%s", name, last);
        return NULL;
    }
    return g_strdup_printf("%s=%" PRId64, name, number + 1);
}

static bool check_next(const char *name, char **assignments, GError **error)
{
    if (!*name || strchr(name, '='))
        return fail(error, ERROR_USAGE, "--next takes the name of a parameter, not \"%s\"", name);
    g_autofree char *start = g_strconcat(name, "=", NULL);
    for (char **assignment = assignments; *assignment; assignment++)
        if (g_str_has_prefix(*assignment, start))
            return fail(error, ERROR_USAGE, "parameter \"%s\" has both a value and --next", name);
    return true;
}

/* The coordinator refuses a number that another launch has taken meanwhile. */
static Response *launch_with_next(Launcher *launcher, char **assignments, GError **error)
{
    if (!check_next(launcher->invocation->options.next, assignments, error))
        return NULL;
    g_autofree char *job_name = job_source_name(launcher->source, error);
    for (int conflicts = 0; job_name; conflicts++) {
        g_autofree char *next = next_assignment(launcher->invocation, job_name, error);
        if (!next)
            break;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_strv_builder_addv(builder, (const char **)assignments);
        g_strv_builder_add(builder, next);
        g_auto(GStrv) all = g_strv_builder_end(builder);
        Response *response = launch_with(launcher, all, error);
        if (!error_is(*error, ERROR_CONFLICT) || launcher->interrupted || conflicts == MOST_CONFLICTS)
            return response;
        g_clear_error(error);
    }
    return NULL;
}

static Response *launch_as_asked(Launcher *launcher, char **assignments, GError **error)
{
    return launcher->invocation->options.next ? launch_with_next(launcher, assignments, error)
                                              : launch_with(launcher, assignments, error);
}

Response *launch_send(Invocation *invocation, const Launch *source, char **assignments, GError **error)
{
    return launch_as_asked(&(Launcher){.invocation = invocation, .source = source}, assignments, error);
}

static bool launch_from(Invocation *invocation, const Launch *source, bool waits, GError **error)
{
    Launcher launcher = {.invocation = invocation, .source = source, .waits = waits};
    g_autoptr(Response) response = launch_as_asked(&launcher, invocation->arguments + 1, error);
    if (!response)
        return false;
    if (waits)
        return watch_execution(invocation, response->execution->execution_id,
                               launcher.interrupted ? INTERRUPT_PENDING : INTERRUPT_STOPS, error);
    summary_print_id(invocation, response->execution);
    return true;
}

bool command_run(Invocation *invocation, GError **error)
{
    g_autoptr(Launch) source = job_source_find(invocation, invocation->arguments[0], error);
    return source && launch_from(invocation, source, true, error);
}

bool command_submit(Invocation *invocation, GError **error)
{
    g_autoptr(Launch) source = job_source_find(invocation, invocation->arguments[0], error);
    return source && launch_from(invocation, source, false, error);
}

bool command_restart(Invocation *invocation, GError **error)
{
    uint64_t id = 0;
    if (!invocation_execution_id(invocation, &id, error))
        return false;
    g_autoptr(Launch) source = job_source_recall(invocation, id, error);
    if (!source)
        return false;
    source->restart_of = id;
    return launch_from(invocation, source, !invocation->options.no_wait, error);
}
