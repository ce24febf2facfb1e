/* The web command. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "batchctl/commands.h"
#include "batchctl/listings.h"
#include "batchctl/terminal.h"
#include "batchctl/web/address.h"
#include "batchctl/web/site.h"
#include "common/value.h"

#define USUAL_ADDRESS "127.0.0.1:8080"
#define TOKEN_VARIABLE "BATCH_TOKEN"

enum { KEEP_ALIVE_INTERVAL = 2000, SECONDS_TO_STOP = 3 };

/* NULL if none is given. It leaves the environment, which local jobs would otherwise see. */
static char *take_given_token(void)
{
    g_autofree char *token = g_strdup(g_getenv(TOKEN_VARIABLE));
    g_unsetenv(TOKEN_VARIABLE);
    return token && *g_strstrip(token) ? g_steal_pointer(&token) : NULL;
}

static bool read_role(const Options *options, KeyRole *role, GError **error)
{
    *role = KEY_OPERATOR;
    if (!options->coordinator || !options->key)
        return true;
    g_autoptr(Key) key = key_load(options->key, error);
    if (!key)
        return false;
    *role = key_role(key);
    return *role != KEY_WORKER ||
           fail(error, ERROR_REFUSED, "a worker's key may ask nothing\nhint: Use operator.key or viewer.key.");
}

/* A fresh token goes in the fragment, which a browser sends to no server and so to no log. A given one is not shown. */
static void announce(const Invocation *invocation, int listener, const char *fresh_token)
{
    unsigned port = 0;
    g_autofree char *own = address_of_socket(listener, &port);
    const char *host = g_str_equal(own, "0.0.0.0") || g_str_equal(own, "::") ? "127.0.0.1" : own;
    bool ipv6 = strchr(host, ':');
    g_autofree char *url = g_strdup_printf("http://%s%s%s:%u/%s%s", ipv6 ? "[" : "", host, ipv6 ? "]" : "", port,
                                           fresh_token ? "#token=" : "", fresh_token ? fresh_token : "");
    if (invocation->options.json) {
        BatchValue answer = value_map(invocation->arena, 2);
        value_map_add(&answer, "url", value_of_string(url));
        value_map_add(&answer, "token", value_of_string(fresh_token));
        terminal_answer(answer);
    } else {
        terminal_print(stdout, PLAIN, "%s\n", url);
    }
    (void)fflush(stdout);
    if (!address_is_loopback(own))
        terminal_note("other hosts can reach this port, and HTTP carries the token unencrypted\n"
                      "hint: Put a proxy with TLS in front of it, or listen on loopback and use an SSH tunnel.");
}

/* Local mode ends when it is idle, and loading a long history again would make the next page slow. */
static void await_signal(Invocation *invocation, int signals)
{
    for (int number = 0; !number || number == SIGCHLD; number = program_next_signal(signals)) {
        int interval = invocation->options.coordinator ? -1 : KEEP_ALIVE_INTERVAL;
        if (poll(&(struct pollfd){.fd = signals, .events = POLLIN}, 1, interval) != 0)
            continue;
        Request request = request_of(REQUEST__VERB__WORKERS, 0);
        g_autoptr(GError) error = NULL;
        message_free(invocation_ask(invocation, &request, &error));
        if (error_is(error, ERROR_INTERRUPTED))
            return;
    }
}

static void leave_now(int number)
{
    _exit(EXIT_SUCCESS);
}

static bool serve(Invocation *invocation, Site *site, const char *fresh_token, GError **error)
{
    int listener = address_listen(site->guard.listen, error);
    if (listener < 0 || !invocation_connect(invocation, error) ||
        !(invocation->options.coordinator || listing_await_local_worker(invocation, error)))
        return false;
    int signals = program_watch_signals();
    client_catch_interrupts(invocation->client);
    HttpHandler handler = site_handler(site);
    HttpServer *server = http_start(listener, &handler, error);
    if (!server)
        return false;
    announce(invocation, listener, fresh_token);
    await_signal(invocation, signals);
    /* A request may be waiting for a coordinator that is away, with nobody left to hear the answer. */
    (void)signal(SIGALRM, leave_now);
    alarm(SECONDS_TO_STOP);
    http_stop(server);
    return true;
}

bool command_web(Invocation *invocation, GError **error)
{
    const Options *options = &invocation->options;
    g_autofree char *given_token = take_given_token();
    g_autofree char *fresh_token = given_token ? NULL : guard_new_token();
    g_autoptr(ClientPool) clients = client_pool_new(options);
    Site site = {.guard = {.token = given_token ? given_token : fresh_token,
                           .listen = options->listen ? options->listen : USUAL_ADDRESS,
                           .hosts = options->hosts},
                 .clients = clients};
    return read_role(options, &site.role, error) && serve(invocation, &site, fresh_token, error);
}
