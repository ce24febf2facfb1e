#include "batchctl/web/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "batchctl/outcome.h"

#define MAPPED_IPV4 "::ffff:"

char *address_host(const char *address, const char **port)
{
    const char *bracket = *address == '[' ? strchr(address, ']') : NULL;
    const char *rest = bracket ? bracket + 1 : address + strcspn(address, ":");
    *port = !*rest ? NULL : rest + (*rest == ':');
    return bracket ? g_ascii_strdown(address + 1, bracket - address - 1) : g_ascii_strdown(address, rest - address);
}

char *address_of_socket(int socket, unsigned *port)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", service[NI_MAXSERV] = "";
    if (getsockname(socket, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, service, sizeof service,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    if (port)
        *port = (unsigned)g_ascii_strtoull(service, NULL, 10);
    return g_strdup(host + (g_str_has_prefix(host, MAPPED_IPV4) ? strlen(MAPPED_IPV4) : 0));
}

bool address_is_loopback(const char *host)
{
    struct in_addr ipv4;
    if (inet_pton(AF_INET, host, &ipv4) == 1)
        return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1");
}

static int listen_at(const struct addrinfo *place, const char *address, GError **error)
{
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    fail(error, ERROR_USAGE, "cannot listen on %s: %s\nhint: Name another address or port with --listen.", address,
         g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

int address_listen(const char *address, GError **error)
{
    const char *port = NULL;
    g_autofree char *host = address_host(address, &port);
    const char *name = port && *host && !g_str_equal(host, "localhost") ? host : "127.0.0.1";
    port = port ? port : address;
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL)) {
        fail(error, ERROR_USAGE, "--listen takes an address and a port, such as 127.0.0.1:8080, not \"%s\"", address);
        return -1;
    }
    struct addrinfo *places = NULL;
    int failure = getaddrinfo(name, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure) {
        fail(error, ERROR_USAGE, "cannot listen on %s: %s", address, gai_strerror(failure));
        return -1;
    }
    int listener = listen_at(places, address, error);
    freeaddrinfo(places);
    return listener;
}
