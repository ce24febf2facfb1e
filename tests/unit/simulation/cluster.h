/* cluster.h: the processes. A coordinator is the real core in a model of server.c; a worker is a model throughout. */
#pragma once
#include "coordinator/core.h"
#include "tests/unit/simulation/world.h"

typedef struct Supervisor Supervisor;

typedef enum { NO_MISHAP, DIES_BEFORE_SAVE, DIES_AFTER_SAVE, DIES_AMID_LETTERS, FREEZES_AFTER_SAVE } Mishap;

typedef struct {
    Process process;
    CoreOptions options;
    Core *core; /* NULL unless it believes that it leads */
    uint64_t token;
    bool has_bid, errand_out;
    Millis renewed_at, last_tick;
    Supervisor *resident;
    Mishap doom;      /* strikes at its next group of records */
    bool disconnects; /* from the repository, in its next errand */
} Coordinator;

/* Whoever talks to coordinators. */
typedef struct {
    Process process;
    Action hear;
} Client;

typedef struct {
    const char *name, *host;
    unsigned slots;
    bool labelled, resident;
    Coordinator *parent; /* that started it, and is the only one that it knows */
} WorkerModel;

struct Supervisor {
    Client client;
    WorkerModel model;
    uint64_t session;
    Millis clock_offset, last_heard;
    int64_t started;
    bool paused, draining;
    GPtrArray *attempts;
    GPtrArray *taken;     /* the attempts of all the tasks that it has ever taken */
    GPtrArray *analyzers; /* that live in its executors */
};

/* Those that have died stay listed. */
typedef struct {
    GPtrArray *coordinators, *workers;
} Cluster;

extern Cluster cluster;

void coordinator_start(const char *name);

/* Another is started in its place, after a while. */
void coordinator_kill(Coordinator *coordinator);
void coordinator_freeze(Coordinator *coordinator);

/* Sends a Request or a FromWorker to every coordinator, or `only` to one. */
void client_send(Client *client, const Coordinator *only, const void *message);

Supervisor *worker_start(const WorkerModel *model);

/* Unless it has a parent, another is started in its place after a while, as when it leaves. */
void worker_kill(Supervisor *worker);
void worker_drain(Supervisor *worker);
