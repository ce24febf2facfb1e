/* client_pool.h: connections to the coordinator. Each serves one request at a time, as if that were a command of its
 * own. */
#pragma once
#include "batchctl/invocation.h"

enum { CLIENT_POOL_SIZE = 80 };

typedef struct ClientPool ClientPool;

/* Borrows the options, which say where the coordinator is. */
ClientPool *client_pool_new(const Options *options);
void client_pool_free(ClientPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientPool, client_pool_free)

/* Waits while all are lent. The invocation connects when it first asks. Options that are set on it must be lent too,
 * and are forgotten when it is given back. */
Invocation *client_pool_borrow(ClientPool *pool, Arena *arena);
void client_pool_give_back(ClientPool *pool, Invocation *invocation);
