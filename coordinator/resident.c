#include "coordinator/resident.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/log.h"
#include "common/program.h"
#include "common/spawn.h"

enum { RESTART_INTERVAL = 500 };

static char *own_endpoint(const char *listen)
{
    GString *endpoint = g_string_new(listen);
    g_string_replace(endpoint, "tcp://*:", "tcp://127.0.0.1:", 1);
    g_string_replace(endpoint, "tcp://0.0.0.0:", "tcp://127.0.0.1:", 1);
    g_string_replace(endpoint, "tcp://[::]:", "tcp://[::1]:", 1);
    return g_string_free(endpoint, false);
}

void resident_ensure(Resident *resident, Millis now)
{
    if (resident->pid || (resident->last_start && now - resident->last_start < RESTART_INTERVAL))
        return;
    resident->last_start = now;
    g_autofree char *program = program_sibling("batch-worker"), *endpoint = own_endpoint(resident->listen);
    g_auto(GStrv) environment = program_clean_environment();
    /* Every coordinator's has the same name, so that it takes the place of its predecessor's at once. */
    Spawn spawn = {.argv = (const char *[]){program, "--resident", "--slots=0", "--name=(coordinator)", "--coordinator",
                                            endpoint, "--key", resident->key_file, "--log-format", log_format(), NULL},
                   .environment = environment,
                   .output = -1,
                   .own_session = true,
                   .dies_with_us = true};
    g_autoptr(GError) error = NULL;
    if (!spawn_start(&spawn, &resident->pid, &error))
        program_warn("cannot start a worker for job-scoped artifacts: %s", error->message);
}

void resident_reap(Resident *resident)
{
    if (resident->pid && waitpid(resident->pid, NULL, WNOHANG) == resident->pid)
        resident->pid = 0;
}

void resident_kill(const Resident *resident)
{
    if (resident->pid)
        kill(resident->pid, SIGKILL);
}

void resident_stop(Resident *resident)
{
    if (!resident->pid)
        return;
    /* The first has it take no more work, the second has it leave. */
    kill(resident->pid, SIGTERM);
    kill(resident->pid, SIGINT);
    waitpid(resident->pid, NULL, 0);
}
