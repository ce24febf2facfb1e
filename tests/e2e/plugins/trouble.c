/* One artifact, for any role that is called, which does what its property "how" says. */
#include <batchyard.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool stopped;

static bool stop(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self, (void)ctx, (void)call;
    stopped = true;
    return true;
}

static void crash(int number)
{
    (void)signal(number, SIG_DFL); /* Under a sanitizer, its handler would take this for a finding. */
    (void)raise(number);
}

static bool misbehave(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    const char *how = batch_property(ctx, "how");
    batch_log(ctx, "about to %s", how);
    call->result = batch_text(how, strlen(how));
    if (strcmp(how, "segv") == 0)
        crash(SIGSEGV);
    if (strcmp(how, "abort") == 0)
        crash(SIGABRT);
    if (strcmp(how, "exit") == 0)
        _Exit(0);
    if (strcmp(how, "sleep") == 0)
        return !batch_sleep(ctx, 600) && batch_stopping(ctx);
    while (strcmp(how, "hang") == 0 || (strcmp(how, "spin") == 0 && !stopped))
        continue;
    return stopped;
}

const BatchArtifact *const *batch_plugin_v1(void)
{
    static const BatchArtifact trouble = {
        .size = sizeof(BatchArtifact),
        .name = "trouble",
        .methods = {[BATCH_PROCESS] = misbehave,
                    [BATCH_STOP] = stop,
                    [BATCH_MAP_PARTITIONS] = misbehave,
                    [BATCH_VALIDATE] = misbehave},
    };
    static const BatchArtifact *const artifacts[] = {&trouble, NULL};
    return artifacts;
}
