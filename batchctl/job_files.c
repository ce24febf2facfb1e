/* The commands that work on job files: validate, deploy and graph. */
#include <string.h>

#include "batchctl/commands.h"
#include "batchctl/job_source.h"
#include "batchctl/terminal.h"
#include "common/value.h"
#include "jsl/graph.h"

static BatchValue text_in(Arena *arena, const char *text)
{
    return value_of_string(text ? arena_copy(arena, text, strlen(text)) : NULL);
}

/* Faults are printed bare, as file:line: message, for editors to follow. */
static BatchValue validate_file(Invocation *invocation, const char *file)
{
    const Options *options = &invocation->options;
    g_autoptr(GError) faults = NULL;
    if (!job_file_check(file, options->typed.search_path, !options->no_refs, NULL, &faults)) {
        terminal_print(stderr, PLAIN, "%s\n", faults->message);
        invocation->exit_code = EXIT_USAGE;
    } else if (!options->json) {
        terminal_print(stdout, PLAIN, "%s is valid\n", file);
    }
    BatchValue verdict = value_map(invocation->arena, 3);
    value_map_add(&verdict, "file", value_of_string(file));
    value_map_add(&verdict, "valid", batch_bool(!faults));
    value_map_add(&verdict, "faults", text_in(invocation->arena, faults ? faults->message : NULL));
    return verdict;
}

bool command_validate(Invocation *invocation, GError **error)
{
    BatchValue verdicts = value_list(invocation->arena, g_strv_length(invocation->arguments));
    for (size_t i = 0; invocation->arguments[i]; i++)
        verdicts.as.many.values[i] = validate_file(invocation, invocation->arguments[i]);
    if (invocation->options.json)
        terminal_answer(verdicts);
    return true;
}

static char *deployed_name(const char *file)
{
    char *name = g_path_get_basename(file);
    if (g_str_has_suffix(name, ".xml"))
        name[strlen(name) - strlen(".xml")] = '\0';
    return name;
}

/* All are checked before any is stored, so that a fault doesn't leave half of a set deployed. */
static bool gather_bundles(const Invocation *invocation, GPtrArray *names, GPtrArray *bundles, GError **error)
{
    for (char **file = invocation->arguments; *file; file++) {
        GBytes *bundle = NULL;
        if (!job_file_check(*file, invocation->options.typed.search_path, true, &bundle, error))
            return false;
        g_ptr_array_add(bundles, bundle);
        g_autofree char *name = deployed_name(*file);
        if (!*name || job_source_is_path(name))
            return fail(error, ERROR_USAGE, "the name of \"%s\" makes no name for a deployed job", *file);
        if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            return fail(error, ERROR_USAGE, "two of the files would be deployed as \"%s\"", name);
        g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return true;
}

static bool deploy_bundle(Invocation *invocation, char *name, GBytes *bundle, GError **error)
{
    g_autoptr(Launch) launch = message_new(&launch__descriptor);
    set_binary(&launch->bundle, g_bytes_get_data(bundle, NULL), g_bytes_get_size(bundle));
    Request request = request_of(REQUEST__VERB__DEPLOY, 0);
    request.name = name;
    request.launch = launch;
    g_autoptr(Response) response = invocation_ask(invocation, &request, error);
    if (response && invocation->local)
        local_note_deployment(invocation->local, name);
    return response != NULL;
}

bool command_deploy(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) bundles = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!gather_bundles(invocation, names, bundles, error))
        return false;
    BatchValue deployed = value_list(invocation->arena, names->len);
    for (size_t i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        if (!deploy_bundle(invocation, name, bundles->pdata[i], error))
            return false;
        deployed.as.many.values[i] = value_of_string(name);
        if (!invocation->options.json)
            terminal_print(stdout, PLAIN, "Deployed %s as %s\n", invocation->arguments[i], name);
    }
    if (invocation->options.json)
        terminal_answer(deployed);
    return true;
}

bool command_graph(Invocation *invocation, GError **error)
{
    g_autoptr(Launch) source = job_source_find(invocation, invocation->arguments[0], error);
    g_autoptr(JslJob) job = source ? launch_job(source, error) : NULL;
    if (!job)
        return false;
    g_autofree char *drawing = invocation->options.dot ? jsl_graph_dot(job) : jsl_graph_text(job);
    if (invocation->options.json)
        terminal_answer(value_of_string(drawing));
    else
        terminal_print(stdout, PLAIN, "%s\n", g_strchomp(drawing));
    return true;
}
