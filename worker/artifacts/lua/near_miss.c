#include "worker/artifacts/lua/near_miss.h"

#include <glib.h>

#include "common/suggest.h"

static const struct {
    const char *element, *function;
    const char *habit; /* what people write who know another framework; or NULL */
} main_functions[] = {
    {"reader", "readItem", "read"},
    {"processor", "processItem", "process"},
    {"writer", "writeItems", "write"},
    {"batchlet", "process", "processItem"},
    {"decision", "decide", NULL},
    {"validator", "validate", NULL},
    {"mapper", "mapPartitions", "partition"},
};

static void warn(BatchContext *ctx, const ScriptSource *source, const char *written, const char *meant)
{
    batch_log(ctx, "warning: %s:%d: the script defines %s, which the engine does not call; did you mean %s?",
              source->file, source->first_line, written, meant);
}

static bool is_method(const char *name)
{
    for (BatchMethod method = 0; method < BATCH_METHOD_COUNT; method++)
        if (g_str_equal(batch_method_name(method), name))
            return true;
    return false;
}

static void check(BatchContext *ctx, const ScriptSource *source, const char *const *functions, const char *meant,
                  const char *habit)
{
    if (g_strv_contains(functions, meant))
        return;
    for (const char *const *written = functions; *written; written++)
        if (g_strcmp0(*written, habit) == 0 ||
            (suggest(*written, (const char *[]){meant, NULL}) && !is_method(*written)))
            warn(ctx, source, *written, meant);
}

void near_miss_warn(BatchContext *ctx, const ScriptSource *source, const char *const *functions)
{
    for (size_t i = 0; i < G_N_ELEMENTS(main_functions); i++)
        if (g_strcmp0(source->element, main_functions[i].element) == 0)
            check(ctx, source, functions, main_functions[i].function, main_functions[i].habit);
    check(ctx, source, functions, "checkpointInfo", NULL);
    for (BatchMethod method = BATCH_COLLECT_PARTITION_DATA; method < BATCH_METHOD_COUNT; method++)
        check(ctx, source, functions, batch_method_name(method), NULL);
}
