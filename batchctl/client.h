/* client.h: asks whichever coordinator leads, and keeps asking until it answers. */
#pragma once
#include "batchctl/local.h"
#include "common/message.h"

typedef struct Client Client;

/* `endpoints` is a comma-separated list. */
Client *client_for_cluster(const char *endpoints, const char *key_file, GError **error);

/* Borrows `local`, and starts it whenever it is not running. */
Client *client_for_local(Local *local, GError **error);

void client_free(Client *client);

/* Gives the request an id unless it has one; asking again under that id takes effect once. Any outcome but DONE is an
 * error, of one of the classes in outcome.h. */
Response *client_ask(Client *client, Request *request, GError **error);

/* Whether the last request has left this process, and so may take effect even though no answer came. */
bool client_has_sent(const Client *client);

/* From now on, waits for a coordinator as long as it takes. */
void client_persist(Client *client);

/* From now on, each SIGINT or SIGTERM makes one client_ask() fail with ERROR_INTERRUPTED. */
void client_catch_interrupts(Client *client);
