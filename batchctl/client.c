#include "batchctl/client.h"

#include "batchctl/outcome.h"
#include "batchctl/terminal.h"
#include "common/clock.h"
#include "common/limits.h"
#include "common/link.h"

/* How long to wait for an answer, by what is known of the coordinators. */
enum {
    WAIT_IF_KEY_REFUSED = 1000, /* a coordinator that dies in mid-handshake looks the same, but not for long */
    WAIT_IF_ABSENT = 5000,
    WAIT_IF_PRESENT = 30000, /* a standby takes over only after a lease */
};

enum { FIRST_SILENCE = 1000, LONGEST_SILENCE = 8000, SLOWEST_RETRY = 250, OUTAGE_WORTH_SAYING = 2000 };
enum { LOCK_CHECK_INTERVAL = 4, CLOCK_CHECK_INTERVAL = 250 };

typedef struct {
    Link *link;
    bool up, key_refused;
    bool unavailable; /* so it said of the current request */
    Millis send_at;
    Millis silence; /* to allow after the next send */
} Peer;

struct Client {
    Peer *peers;
    size_t peer_count;
    Local *local;
    int signals;
    bool persistent, outage_reported;
    uint64_t sent_id, asked_id;
};

/* One request, on its way. */
typedef struct {
    Request *request;
    Millis start;
    Millis held_until; /* a coordinator may rightly have been silent until then */
    char *excuse;      /* the last that came with UNAVAILABLE */
} Call;

static Client *client_new(char **endpoints, const Key *key, GError **error)
{
    sockets_init();
    Client *client = g_new0(Client, 1);
    client->signals = -1;
    client->peers = g_new0(Peer, g_strv_length(endpoints));
    for (char **endpoint = endpoints; *endpoint; endpoint++) {
        Link *link = link_open(g_strstrip(*endpoint), key, error);
        if (!link) {
            client_free(client);
            return NULL;
        }
        client->peers[client->peer_count++].link = link;
    }
    return client;
}

Client *client_for_cluster(const char *endpoints, const char *key_file, GError **error)
{
    g_autoptr(Key) key = key_file ? key_load(key_file, error) : NULL;
    g_auto(GStrv) list = g_strsplit(endpoints, ",", -1);
    return key || !key_file ? client_new(list, key, error) : NULL;
}

Client *client_for_local(Local *local, GError **error)
{
    if (!local_ensure_running(local, error))
        return NULL;
    g_autofree char *endpoint = local_endpoint(local);
    Client *client = client_new((char *[]){endpoint, NULL}, NULL, error);
    if (client)
        client->local = local;
    return client;
}

void client_free(Client *client)
{
    for (size_t i = 0; i < client->peer_count; i++)
        link_free(client->peers[i].link);
    if (client->signals >= 0)
        close(client->signals);
    g_free(client->peers);
    g_free(client);
}

bool client_has_sent(const Client *client)
{
    return client->sent_id == client->asked_id;
}

void client_persist(Client *client)
{
    client->persistent = true;
}

void client_catch_interrupts(Client *client)
{
    if (client->signals < 0)
        client->signals = program_watch_signals();
}

static bool was_interrupted(const Client *client)
{
    int number = 0;
    while (client->signals >= 0 && (number = program_next_signal(client->signals)) == SIGCHLD)
        continue;
    return number != 0;
}

static void read_events(Client *client, Peer *peer)
{
    for (LinkEvent event = LINK_QUIET; (event = link_next_event(peer->link)) != LINK_QUIET;) {
        peer->up = event == LINK_UP;
        peer->send_at = 0;
        if (peer->up && client->local)
            local_note_connection(client->local);
        if (event != LINK_DOWN)
            peer->key_refused = event == LINK_KEY_REFUSED;
    }
}

static void send_if_due(Client *client, Peer *peer, const Call *call)
{
    Millis now = clock_monotonic();
    if (!peer->up || now < peer->send_at)
        return;
    /* The notice of a connection can come a moment before the socket is able to use it. */
    if (!link_send(peer->link, call->request)) {
        peer->send_at = now + 1;
        return;
    }
    client->sent_id = call->request->id;
    peer->send_at = now + call->request->patience + peer->silence;
    peer->silence = MIN(2 * peer->silence, LONGEST_SILENCE);
}

static Response *receive_answer(Peer *peer, Call *call)
{
    for (Response *next = NULL; (next = link_receive(peer->link, &response__descriptor));) {
        g_autoptr(Response) response = next;
        if (response->id != call->request->id)
            continue;
        if (response->outcome != RESPONSE__OUTCOME__UNAVAILABLE)
            return g_steal_pointer(&response);
        /* Soon while it may be just starting, and less often as it proves to be a standby. */
        Millis now = clock_monotonic();
        peer->send_at = now + CLAMP((now - call->start) / 32, 1, SLOWEST_RETRY);
        peer->unavailable = true;
        set_string(&call->excuse, response->message);
    }
    return NULL;
}

static Response *exchange(Client *client, Call *call)
{
    for (Peer *peer = client->peers; peer < client->peers + client->peer_count; peer++) {
        read_events(client, peer);
        send_if_due(client, peer, call);
        Response *response = receive_answer(peer, call);
        if (response)
            return response;
    }
    return NULL;
}

typedef struct {
    size_t up, key_refused, willing;
} Census;

static Census count_peers(const Client *client)
{
    Census census = {0};
    for (const Peer *peer = client->peers; peer < client->peers + client->peer_count; peer++) {
        census.up += peer->up;
        census.key_refused += peer->key_refused;
        census.willing += peer->up && !peer->unavailable;
    }
    return census;
}

static bool give_up(const Client *client, const Call *call, Census census, GError **error)
{
    g_autoptr(GString) places = g_string_new(NULL);
    for (size_t i = 0; i < client->peer_count; i++)
        if (census.up || !census.key_refused || client->peers[i].key_refused)
            g_string_append_printf(places, "%s%s", places->len ? ", " : "", client->peers[i].link->endpoint);
    g_autofree char *excuse = call->excuse ? g_strconcat(": ", call->excuse, NULL) : g_strdup("");
    if (client->local) {
        g_autofree char *log = local_log_path(client->local);
        return fail(error, ERROR_UNREACHABLE, "local mode does not answer%s\nhint: Its log is %s", excuse, log);
    }
    if (census.key_refused && !census.up)
        return fail(error, ERROR_UNREACHABLE,
                    "%s does not accept this key\nhint: Use one that was made together with the coordinator's own.",
                    places->str);
    if (call->excuse)
        return fail(error, ERROR_UNREACHABLE, "no coordinator at %s is ready%s", places->str, excuse);
    return fail(error, ERROR_UNREACHABLE,
                "no coordinator answers at %s\nhint: Check that batch-coordinator runs, and listens there.",
                places->str);
}

static bool may_keep_waiting(Client *client, Call *call, GError **error)
{
    if (was_interrupted(client))
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    Census census = count_peers(client);
    if (client->local && !census.up && !local_ensure_running(client->local, error))
        return false;
    Millis now = clock_monotonic();
    if (!census.willing)
        call->held_until = MIN(call->held_until, now);
    Millis overdue = now - call->held_until;
    if (client->persistent) {
        if (overdue > OUTAGE_WORTH_SAYING && !client->outage_reported) {
            terminal_note("the coordinator does not answer; waiting for it to come back");
            client->outage_reported = true;
        }
        return true;
    }
    bool present = client->local || census.up || call->excuse;
    Millis allowed = present                                    ? WAIT_IF_PRESENT
                     : census.key_refused == client->peer_count ? WAIT_IF_KEY_REFUSED
                                                                : WAIT_IF_ABSENT;
    return overdue <= allowed || give_up(client, call, census, error);
}

static void await_activity(const Client *client)
{
    zmq_pollitem_t *items = g_new(zmq_pollitem_t, 2 * client->peer_count + 1);
    int count = 0;
    Millis now = clock_monotonic(), timeout = CLOCK_CHECK_INTERVAL;
    for (const Peer *peer = client->peers; peer < client->peers + client->peer_count; peer++) {
        items[count++] = (zmq_pollitem_t){.socket = zsock_resolve(peer->link->socket), .events = ZMQ_POLLIN};
        items[count++] = (zmq_pollitem_t){.socket = zsock_resolve(peer->link->monitor), .events = ZMQ_POLLIN};
        if (peer->up)
            timeout = MIN(timeout, MAX(peer->send_at - now, 0));
        else if (client->local)
            timeout = LOCK_CHECK_INTERVAL;
    }
    if (client->signals >= 0)
        items[count++] = (zmq_pollitem_t){.fd = client->signals, .events = ZMQ_POLLIN};
    zmq_poll(items, count, timeout);
    g_free(items);
}

static bool check_outcome(const Response *response, GError **error)
{
    static const char *const classes[] = {
        [RESPONSE__OUTCOME__INVALID] = ERROR_USAGE,
        [RESPONSE__OUTCOME__REFUSED] = ERROR_REFUSED,
        [RESPONSE__OUTCOME__ALREADY_COMPLETED] = ERROR_COMPLETED,
        [RESPONSE__OUTCOME__CONFLICT] = ERROR_CONFLICT,
    };
    return response->outcome == RESPONSE__OUTCOME__DONE ||
           fail(error, response->error_class ? response->error_class : classes[response->outcome], "%s",
                response->message ? response->message : "refused");
}

Response *client_ask(Client *client, Request *request, GError **error)
{
    request->protocol = PROTOCOL_VERSION;
    if (!message_check_size(request, "the job, with its files and parameters,", error))
        return NULL;
    request->id = client->asked_id = request->id ? request->id : random_id();
    for (Peer *peer = client->peers; peer < client->peers + client->peer_count; peer++) {
        peer->send_at = 0;
        peer->silence = FIRST_SILENCE;
        peer->unavailable = false;
    }
    Millis now = clock_monotonic();
    Call call = {.request = request, .start = now, .held_until = now + request->patience};
    g_autoptr(Response) response = NULL;
    while (may_keep_waiting(client, &call, error) && !(response = exchange(client, &call)))
        await_activity(client);
    g_free(call.excuse);
    if (!response)
        return NULL;
    client->outage_reported = false;
    if (client->local)
        local_note_answer(client->local);
    return check_outcome(response, error) ? g_steal_pointer(&response) : NULL;
}
