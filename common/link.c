#include "common/link.h"

#include <sys/resource.h>

#include "common/error.h"
#include "common/fault_point.h"
#include "common/limits.h"

void sockets_init(void)
{
    zsys_handler_set(NULL);
    zsys_set_logstream(stderr);
}

void sockets_allow_many(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool endpoint_is_remote(const char *endpoint)
{
    /* An abstract socket has no permissions, so every user of the host can reach it. */
    return !g_str_has_prefix(endpoint, "ipc://") || g_str_has_prefix(endpoint, "ipc://@");
}

static bool refuse_endpoint(const char *endpoint, GError **error)
{
    return fail(error, "batch.config", "\"%s\" is not an endpoint such as tcp://head:5555", endpoint);
}

bool endpoint_check(const char *endpoint, GError **error)
{
    /* ZeroMQ reads a port as far as its digits go, and keeps 16 bits of it. */
    bool is_tcp = g_str_has_prefix(endpoint, "tcp://") &&
                  g_ascii_string_to_unsigned(strrchr(endpoint, ':') + 1, 10, 1, UINT16_MAX, NULL, NULL);
    return is_tcp || g_str_has_prefix(endpoint, "ipc://") || refuse_endpoint(endpoint, error);
}

static zsock_t *open_monitor(zsock_t *socket)
{
    g_autofree char *address = g_strdup_printf("inproc://monitor-%p", (void *)socket);
    zmq_socket_monitor(zsock_resolve(socket), address,
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL);
    zsock_t *monitor = zsock_new(ZMQ_PAIR);
    zsock_set_rcvtimeo(monitor, 0);
    zsock_set_unbounded(monitor);
    zsock_connect(monitor, "%s", address);
    return monitor;
}

Link *link_open(const char *endpoint, const Key *key, GError **error)
{
    bool remote = endpoint_is_remote(endpoint);
    if (remote && !key) {
        fail(error, "batch.config", "%s needs a key\nhint: Give --key FILE, from: batchctl keygen DIR", endpoint);
        return NULL;
    }
    if (!endpoint_check(endpoint, error))
        return NULL;
    Link *link = g_new0(Link, 1);
    link->backlog = backlog_new();
    link->endpoint = g_strdup(endpoint);
    link->socket = zsock_new(ZMQ_DEALER);
    if (remote) {
        key_apply_as_client(key, link->socket);
        /* A host that vanishes closes nothing, so only silence shows that the connection is dead. */
        zsock_set_heartbeat_ivl(link->socket, 2000);
        zsock_set_heartbeat_timeout(link->socket, 30000);
        zsock_set_connect_timeout(link->socket, 2000);
    }
    zsock_set_ipv6(link->socket, strchr(endpoint, '[') != NULL);
    zsock_set_immediate(link->socket, 1);
    zsock_set_sndtimeo(link->socket, 0);
    zsock_set_rcvtimeo(link->socket, 0);
    zsock_set_unbounded(link->socket);
    zsock_set_reconnect_ivl(link->socket, remote ? 20 : 1);
    zsock_set_reconnect_ivl_max(link->socket, remote ? 100 : 0);
    zmq_setsockopt(zsock_resolve(link->socket), ZMQ_MAXMSGSIZE, &(int64_t){MAX_FRAME_SIZE}, sizeof(int64_t));
    link->monitor = open_monitor(link->socket);
    if (zsock_connect(link->socket, "%s", endpoint) != 0) {
        refuse_endpoint(endpoint, error);
        g_clear_pointer(&link, link_free);
    }
    return link;
}

void link_free(Link *link)
{
    zmq_socket_monitor(zsock_resolve(link->socket), NULL, 0);
    zsock_destroy(&link->socket);
    zsock_destroy(&link->monitor);
    backlog_release(link->backlog);
    g_free(link->endpoint);
    g_free(link);
}

bool link_send(Link *link, const void *message)
{
    if (FAULT_DROPS(message))
        return true;
    /* Asking for its events makes the socket notice a connection that has only just come up. */
    if (!(zsock_events(link->socket) & ZMQ_POLLOUT) || backlog_is_full(link->backlog))
        return false;
    uint8_t *data = g_malloc(1 + protobuf_c_message_get_packed_size(message));
    bool request = ((const ProtobufCMessage *)message)->descriptor == &request__descriptor;
    data[0] = request ? FRAME_REQUEST : FRAME_FROM_WORKER;
    g_autoptr(GBytes) frame = g_bytes_new_take(data, 1 + protobuf_c_message_pack(message, data + 1));
    return backlog_send(link->backlog, zsock_resolve(link->socket), frame);
}

void *link_receive(Link *link, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = NULL;
    for (zframe_t *frame = NULL; !message && (frame = zframe_recv(link->socket)); zframe_destroy(&frame)) {
        message = message_unpack(descriptor, zframe_data(frame), zframe_size(frame));
        if (message && FAULT_DROPS(message))
            g_clear_pointer(&message, message_free);
    }
    return message;
}

LinkEvent link_next_event(Link *link)
{
    zmsg_t *notice = zmsg_recv(link->monitor);
    if (!notice)
        return LINK_QUIET;
    uint16_t event = 0;
    memcpy(&event, zframe_data(zmsg_first(notice)), sizeof event);
    zmsg_destroy(&notice);
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED)
        return LINK_UP;
    return event == ZMQ_EVENT_DISCONNECTED ? LINK_DOWN : LINK_KEY_REFUSED;
}
