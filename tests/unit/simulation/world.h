/* world.h: virtual time, chance, and the network. One world exists at a time, and its seed decides all that happens. */
#pragma once
#include "common/clock.h"
#include "common/collections.h"
#include "common/message.h"

#define ID "%" G_GUINT64_FORMAT

enum { LEASE = 2000 };

/* What is due for a dead process never happens, and what is due for a frozen one waits. */
typedef struct {
    char name[32];
    bool dead;
    Millis frozen_until, cut_off_until;
    Millis last_mishap; /* when the network last kept a message from it, or for it */
} Process;

/* `message` is NULL for a timer. */
typedef void (*Action)(void *subject, void *message);

/* The odds, in a thousand, of each thing that can befall a message. */
typedef struct {
    unsigned drop, repeat, late, overtaken;
} Weather;

typedef struct {
    Millis now, calm_since;
    bool tracing;
    bool stormy; /* faults are still being dealt */
    bool local;  /* it is local mode, and not a cluster */
    bool replicated;
    Millis replica_lags_until;
    Weather weather;
} World;

extern World world;

void world_begin(uint32_t seed, bool tracing);
void world_end(void);

/* Lets the next event happen. */
void world_turn(void);

/* These last until the world ends, so that no event can outlive its subject. */
void *world_keep(void *data, GDestroyNotify free_data);
#define WORLD_NEW(Type) ((Type *)world_keep(g_new0(Type, 1), g_free))
GPtrArray *world_list(void);

/* `process` may be NULL. The message, if any, is copied now. */
void after(Millis delay, Process *process, Action action, void *subject, const void *message);

/* Across the network, in whatever weather there is. `end` is the worker or operator whose connection it takes. */
void transmit(Process *end, Process *receiver, Action action, void *subject, const void *message);

uint64_t random_id64(void);
unsigned between(unsigned least, unsigned most);
bool one_in(unsigned count);

/* NULL if the list is empty. */
void *any_of(const GPtrArray *list);

void trace(const char *format, ...) G_GNUC_PRINTF(1, 2);
void trace_message(const char *what, const char *name, const void *message);

G_NORETURN void broken(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define PROMISE(holds, ...) ((holds) ? (void)0 : broken(__VA_ARGS__))
