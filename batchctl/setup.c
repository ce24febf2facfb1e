/* The commands that look after the installation: keygen and down. */
#include "batchctl/commands.h"
#include "batchctl/table.h"
#include "common/keys.h"
#include "common/value.h"

static bool change_keys(const Options *options, const char *folder, GError **error)
{
    const char *names[] = {options->replace, options->revoke};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && !key_role_named(names[i]))
            return fail(error, ERROR_USAGE, "\"%s\" is not a role\nhint: Give coordinator, worker, operator or viewer.",
                        names[i]);
    return (!options->replace || keys_replace(folder, key_role_named(options->replace), error)) &&
           (!options->revoke || keys_revoke(folder, key_role_named(options->revoke), error));
}

bool command_keygen(Invocation *invocation, GError **error)
{
    static const char *const uses[] = {
        [KEY_VIEWER] = "batchctl, to look only",
        [KEY_OPERATOR] = "batchctl, to launch and stop jobs",
        [KEY_WORKER] = "batch-worker",
        [KEY_COORDINATOR] = "batch-coordinator",
    };
    const char *folder = invocation->arguments[0];
    const Options *options = &invocation->options;
    if (!(options->replace || options->revoke ? change_keys(options, folder, error)
                                              : keys_generate(folder, true, error)))
        return false;
    g_autoptr(Table) table = table_new("KEY|FOR");
    BatchValue files = value_map(invocation->arena, G_N_ELEMENTS(uses));
    for (KeyRole role = KEY_COORDINATOR; role > KEY_NONE; role--) {
        g_autofree char *path = key_path(folder, role);
        value_map_add(&files, key_role_name(role), value_of_string(arena_copy(invocation->arena, path, strlen(path))));
        table_add(table, path);
        table_add(table, uses[role]);
    }
    if (invocation->options.json)
        terminal_answer(files);
    else
        table_print(table);
    return true;
}

static bool shut_down(Invocation *invocation, GError **error)
{
    if (!invocation_connect_if_running(invocation, error))
        return false;
    Request request = request_of(REQUEST__VERB__SHUT_DOWN, 0);
    g_autoptr(Response) response = client_ask(invocation->client, &request, error);
    return response && local_await_end(invocation->local, error);
}

bool command_down(Invocation *invocation, GError **error)
{
    if (invocation->options.coordinator)
        return fail(
            error, ERROR_USAGE,
            "down is for local mode, not for a cluster\nhint: Leave out --coordinator, and unset BATCH_COORDINATOR.");
    if (!shut_down(invocation, error) && !error_is(*error, ERROR_NOT_RUNNING))
        return false;
    g_clear_error(error);
    if (invocation->options.json) {
        BatchValue answer = value_map(invocation->arena, 1);
        value_map_add(&answer, "running", batch_bool(false));
        terminal_answer(answer);
    }
    return true;
}
