#include "coordinator/gate.h"

#include <sys/stat.h>

#include "common/error.h"
#include "common/link.h"
#include "common/program.h"
#include "common/refusals.h"
#include "coordinator/capacity.h"

enum { CURVE_KEY_SIZE = 32, LAST_WORDS_MILLIS = 250, MOST_QUEUED = 10000 };
enum { MOST_BINDS = 500, BIND_INTERVAL_MICROSECONDS = 10000 };
enum { SMALL_FRAME_SIZE = 4096 }; /* the count of those is limit enough */

#define ROOM_TO_UNPACK (16 * MEBIBYTE) /* for a request, beyond its own size */

static bool listen_anew(Gate *gate, GError **error)
{
    const char *endpoint = gate->endpoint;
    zsock_destroy(&gate->router);
    gate->router = zsock_new(ZMQ_ROUTER);
    if (gate->authenticator) {
        key_apply_as_server(gate->key, gate->router);
        zsock_set_zap_domain(gate->router, "batchyard");
        zsock_set_heartbeat_ivl(gate->router, 10000);
        zsock_set_heartbeat_timeout(gate->router, 600000);
    }
    zsock_set_ipv6(gate->router, strchr(endpoint, '[') != NULL);
    zsock_set_linger(gate->router, LAST_WORDS_MILLIS);
    zsock_set_backlog(gate->router, SOMAXCONN); /* all workers come at once after a restart */
    zsock_set_sndhwm(gate->router, MOST_QUEUED);
    zmq_setsockopt(zsock_resolve(gate->router), ZMQ_MAXMSGSIZE, &(int64_t){MAX_FRAME_SIZE}, sizeof(int64_t));
    /* Whoever can open a Unix socket may do everything. */
    mode_t umask_before = umask(0077);
    bool bound = zmq_bind(zsock_resolve(gate->router), endpoint) == 0;
    umask(umask_before);
    return bound || fail(error, "batch.config", "cannot listen on %s: %s", endpoint, zmq_strerror(zmq_errno()));
}

/* ZeroMQ deletes whatever has the socket's path. */
static bool check_path(const char *endpoint, GError **error)
{
    struct stat found;
    return !g_str_has_prefix(endpoint, "ipc://") || lstat(endpoint + strlen("ipc://"), &found) != 0 ||
           S_ISSOCK(found.st_mode) ||
           fail(error, "batch.config", "cannot listen on %s: something that is not a socket has that path", endpoint);
}

bool gate_open(Gate *gate, const char *endpoint, Key *key, GError **error)
{
    *gate = (Gate){.endpoint = endpoint, .key = key, .last_key_check = clock_monotonic()};
    gate->backlogs = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                           (GDestroyNotify)backlog_release);
    if (!endpoint_check(endpoint, error) || !check_path(endpoint, error))
        return false;
    /* With nothing at this address, CURVE would admit any key at all. */
    if (endpoint_is_remote(endpoint))
        gate->authenticator = zsock_new_rep("inproc://zeromq.zap.01");
    return listen_anew(gate, error);
}

bool gate_follow_key(Gate *gate, Millis now, GError **error)
{
    if (!gate->authenticator || now - gate->last_key_check < KEY_REFRESH_INTERVAL)
        return true;
    gate->last_key_check = now;
    KeyChange change = key_refresh(gate->key);
    if (change != KEY_UNCHANGED)
        program_log("the key file has changed, and now applies");
    /* ZeroMQ closes the old socket in the background, so its port may be taken for a moment. */
    for (int tries = 0; change == KEY_PAIRS_CHANGED && !listen_anew(gate, tries < MOST_BINDS ? NULL : error); tries++) {
        if (tries == MOST_BINDS)
            return false;
        g_usleep(BIND_INTERVAL_MICROSECONDS);
    }
    return true;
}

void gate_close(Gate *gate)
{
    zsock_destroy(&gate->router);
    zsock_destroy(&gate->authenticator);
    g_clear_pointer(&gate->backlogs, g_hash_table_unref);
}

/* The ZeroMQ Authentication Protocol. The key becomes the User-Id of all that the connection sends, so that
 * its role is looked up for each message, and revoking it takes effect on open connections too. */
void gate_authenticate(Gate *gate)
{
    g_autofree char *version = NULL, *sequence = NULL, *address = NULL, *mechanism = NULL;
    zframe_t *identity = NULL, *credentials = NULL;
    g_autofree char *domain = NULL;
    if (zsock_recv(gate->authenticator, "ssssfsf", &version, &sequence, &domain, &address, &identity, &mechanism,
                   &credentials) != 0)
        return;
    KeyRole role = KEY_NONE;
    char public_key[CURVE_KEY_SIZE * 5 / 4 + 1] = "";
    if (g_strcmp0(mechanism, "CURVE") == 0 && credentials && zframe_size(credentials) == CURVE_KEY_SIZE)
        role = key_grants(gate->key, zmq_z85_encode(public_key, zframe_data(credentials), CURVE_KEY_SIZE));
    if (!role)
        program_log("refused an unknown key from %s", address);
    zsock_send(gate->authenticator, "ssssss", "1.0", sequence, role ? "200" : "400", "", public_key, "");
    zframe_destroy(&identity);
    zframe_destroy(&credentials);
}

static gboolean has_drained(void *peer, void *backlog, void *unused)
{
    return backlog_is_empty(backlog);
}

static Backlog *backlog_of(Gate *gate, GBytes *peer)
{
    if (!g_hash_table_contains(gate->backlogs, peer)) {
        g_hash_table_foreach_remove(gate->backlogs, has_drained, NULL);
        g_hash_table_insert(gate->backlogs, g_bytes_ref(peer), backlog_new());
    }
    return g_hash_table_lookup(gate->backlogs, peer);
}

void gate_send(Gate *gate, const Letter *letter)
{
    void *socket = zsock_resolve(gate->router);
    size_t size = g_bytes_get_size(letter->frame);
    Backlog *backlog = size > SMALL_FRAME_SIZE ? backlog_of(gate, letter->peer) : NULL;
    if (backlog && backlog_is_full(backlog))
        return;
    zmq_send(socket, g_bytes_get_data(letter->peer, NULL), g_bytes_get_size(letter->peer), ZMQ_SNDMORE | ZMQ_DONTWAIT);
    if (backlog)
        backlog_send(backlog, socket, letter->frame);
    else
        zmq_send(socket, g_bytes_get_data(letter->frame, NULL), size, ZMQ_DONTWAIT);
}

void gate_send_message(Gate *gate, GBytes *peer, const void *message)
{
    g_autoptr(GBytes) frame = message_pack(message);
    gate_send(gate, &(Letter){.peer = peer, .frame = frame});
}

static Response refusal_of(const Request *request, Response__Outcome outcome, const char *why)
{
    Response response = RESPONSE__INIT;
    response.id = request->id;
    response.outcome = outcome;
    response.message = (char *)why;
    return response;
}

void gate_refuse(Gate *gate, GBytes *peer, const Request *request, Response__Outcome outcome, const char *why)
{
    Response response = refusal_of(request, outcome, why);
    gate_send_message(gate, peer, &response);
}

static void forbid(Gate *gate, GBytes *peer, const Request *request, const char *why)
{
    Response response = refusal_of(request, RESPONSE__OUTCOME__REFUSED, why);
    response.error_class = ERROR_FORBIDDEN;
    gate_send_message(gate, peer, &response);
}

static bool only_looks(Request__Verb verb)
{
    return verb == REQUEST__VERB__STATUS || verb == REQUEST__VERB__JOBS || verb == REQUEST__VERB__INSTANCES ||
           verb == REQUEST__VERB__EXECUTIONS || verb == REQUEST__VERB__WORKERS || verb == REQUEST__VERB__LOGS ||
           verb == REQUEST__VERB__OVERVIEW || verb == REQUEST__VERB__ACTIVITY || verb == REQUEST__VERB__OUTLINE;
}

static char *objection_to(const Request *request, KeyRole role)
{
    if (request->protocol != PROTOCOL_VERSION)
        return g_strdup_printf("this batchctl speaks protocol %u, and the coordinator protocol %d", request->protocol,
                               PROTOCOL_VERSION);
    if (role == KEY_COORDINATOR || role == KEY_OPERATOR || (role == KEY_VIEWER && only_looks(request->verb)))
        return NULL;
    if (role == KEY_NONE)
        return g_strdup("this key has been revoked");
    return g_strdup_printf("the %s's key is not allowed to do that\nhint: Use operator.key.", key_role_name(role));
}

static bool admit(Gate *gate, Arrival *arrival, KeyRole role, const uint8_t *frame, size_t size)
{
    if (size > 0 && frame[0] == FRAME_REQUEST) {
        g_autoptr(Request) request =
            message_unpack_within(&request__descriptor, frame + 1, size - 1, size + ROOM_TO_UNPACK);
        if (request)
            request->patience = MIN(request->patience, MAX_PATIENCE);
        g_autofree char *objection = request ? objection_to(request, role) : NULL;
        if (objection)
            forbid(gate, arrival->peer, request, objection);
        else
            arrival->request = g_steal_pointer(&request);
    } else if (size > 0 && frame[0] == FRAME_FROM_WORKER && role >= KEY_WORKER) {
        arrival->from_worker = message_unpack(&from_worker__descriptor, frame + 1, size - 1);
        if (arrival->from_worker && arrival->from_worker->heartbeat && role != KEY_COORDINATOR)
            arrival->from_worker->heartbeat->resident = false;
    }
    return arrival->request || arrival->from_worker;
}

bool gate_receive(Gate *gate, Arrival *arrival)
{
    void *socket = zsock_resolve(gate->router);
    zmq_msg_t part;
    zmq_msg_init(&part);
    bool admitted = false;
    while (!admitted && zmq_msg_recv(&part, socket, ZMQ_DONTWAIT) >= 0) {
        *arrival = (Arrival){.peer = g_bytes_new(zmq_msg_data(&part), zmq_msg_size(&part))};
        while (zmq_msg_more(&part))
            zmq_msg_recv(&part, socket, 0);
        KeyRole role = gate->authenticator ? key_grants(gate->key, zmq_msg_gets(&part, "User-Id")) : KEY_COORDINATOR;
        admitted = admit(gate, arrival, role, zmq_msg_data(&part), zmq_msg_size(&part));
        if (!admitted)
            g_bytes_unref(arrival->peer);
    }
    zmq_msg_close(&part);
    return admitted;
}
