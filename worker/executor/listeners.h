/* listeners.h: the listeners of a job or a step, called in document order. */
#pragma once
#include "worker/executor/instance.h"

typedef struct {
    GPtrArray *instances;
    uint64_t methods; /* a bit for each that any of them has */
} Listeners;

/* Lends the instance. */
void listeners_add(Listeners *listeners, Instance *instance);
void listeners_clear(Listeners *listeners);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listeners, listeners_clear)

static inline bool listeners_have(const Listeners *listeners, BatchMethod method)
{
    return listeners->methods >> method & 1;
}

/* After an error, the remaining listeners are still called if the method is an "after" one. Raises the first error. */
bool listeners_call(const Listeners *listeners, BatchCall *call);

/* The arguments may be NULL. Listeners that are not there cost one test. */
static inline bool listeners_notify(const Listeners *listeners, BatchMethod method, BatchValue *first,
                                    BatchValue *second)
{
    return !listeners_have(listeners, method) ||
           listeners_call(listeners,
                          &(BatchCall){.method = method, .count = !!first + !!second, .arguments = {first, second}});
}

/* The method that batch_method_name() calls so, or BATCH_METHOD_COUNT. */
BatchMethod method_named(const char *name);
