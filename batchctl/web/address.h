/* address.h: where the server listens. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Splits HOST:PORT, [HOST]:PORT or a bare host, as --listen and the Host header spell them. Gives the host in lower
 * case and without brackets, and points `port` at what follows the colon, or at NULL. */
char *address_host(const char *address, const char **port);

/* The text of the address that a socket has on our side. */
char *address_of_socket(int socket, unsigned *port);

bool address_is_loopback(const char *host);

/* Returns a listening socket, or -1. A bare port, or :PORT, is on loopback. */
int address_listen(const char *address, GError **error);
