#include "batchctl/web/client_pool.h"

struct ClientPool {
    Options options;
    GAsyncQueue *idle;
    Invocation invocations[CLIENT_POOL_SIZE];
};

ClientPool *client_pool_new(const Options *options)
{
    ClientPool *pool = g_new0(ClientPool, 1);
    pool->options = (Options){
        .coordinator = options->coordinator, .key = options->key, .state = options->state, .slots = options->slots};
    pool->idle = g_async_queue_new();
    for (size_t i = 0; i < CLIENT_POOL_SIZE; i++)
        g_async_queue_push(pool->idle, &pool->invocations[i]);
    return pool;
}

void client_pool_free(ClientPool *pool)
{
    for (size_t i = 0; i < CLIENT_POOL_SIZE; i++)
        invocation_clear(&pool->invocations[i]);
    g_async_queue_unref(pool->idle);
    g_free(pool);
}

Invocation *client_pool_borrow(ClientPool *pool, Arena *arena)
{
    Invocation *invocation = g_async_queue_pop(pool->idle);
    invocation->options = pool->options;
    invocation->prefix = "batchctl";
    invocation->arena = arena;
    return invocation;
}

/* To the front, so that no more are ever connected than have been needed at once. */
void client_pool_give_back(ClientPool *pool, Invocation *invocation)
{
    *invocation = (Invocation){.local = invocation->local, .client = invocation->client};
    g_async_queue_push_front(pool->idle, invocation);
}
