/* repository.h: the actor that talks to Redis, so that the event loop never waits. It does one errand at a time. */
#pragma once
#include "coordinator/store.h"

typedef enum { ERRAND_LEAD, ERRAND_SAVE, ERRAND_RESIGN } ErrandKind;

typedef struct {
    ErrandKind kind;
    Words *commands; /* to save. Even none renew the lease. */
    Effects effects; /* its queries are answered after the commands are saved */
    bool renews;     /* even if it has only queries */
    Millis sent_at;

    GError *error;
    bool replicated;  /* a replica has all that is saved; sure to be asked only if a letter needs it */
    bool leading;     /* false if another coordinator has the lease */
    Findings *stored; /* on taking the lead */
} Errand;

Errand *errand_new(ErrandKind kind);
void errand_free(Errand *errand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errand, errand_free)

typedef struct Repository Repository;

/* Takes the connection. `name` is the same for a coordinator and the one that is started in its place. */
Repository *repository_start(Redis *redis, const char *name, const CoreOptions *options);
void repository_stop(Repository *repository);

/* Takes the errand, and hands it back when the descriptor is readable. */
void repository_send(Repository *repository, Errand *errand);
int repository_descriptor(const Repository *repository);
Errand *repository_receive(Repository *repository);
