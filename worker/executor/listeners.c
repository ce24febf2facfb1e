#include "worker/executor/listeners.h"

#include "common/collections.h"

static const char *const method_names[BATCH_METHOD_COUNT] = {
    [BATCH_PROCESS] = "process",
    [BATCH_STOP] = "stop",
    [BATCH_DECIDE] = "decide",
    [BATCH_VALIDATE] = "validate",
    [BATCH_MAP_PARTITIONS] = "mapPartitions",
    [BATCH_COLLECT_PARTITION_DATA] = "collectPartitionData",
    [BATCH_ANALYZE_COLLECTOR_DATA] = "analyzeCollectorData",
    [BATCH_ANALYZE_STATUS] = "analyzeStatus",
    [BATCH_BEGIN_PARTITIONED_STEP] = "beginPartitionedStep",
    [BATCH_BEFORE_PARTITIONED_STEP_COMPLETION] = "beforePartitionedStepCompletion",
    [BATCH_ROLLBACK_PARTITIONED_STEP] = "rollbackPartitionedStep",
    [BATCH_AFTER_PARTITIONED_STEP_COMPLETION] = "afterPartitionedStepCompletion",
    [BATCH_CHECKPOINT_TIMEOUT] = "checkpointTimeout",
    [BATCH_BEGIN_CHECKPOINT] = "beginCheckpoint",
    [BATCH_IS_READY_TO_CHECKPOINT] = "isReadyToCheckpoint",
    [BATCH_END_CHECKPOINT] = "endCheckpoint",
    [BATCH_BEFORE_JOB] = "beforeJob",
    [BATCH_AFTER_JOB] = "afterJob",
    [BATCH_BEFORE_STEP] = "beforeStep",
    [BATCH_AFTER_STEP] = "afterStep",
    [BATCH_BEFORE_CHUNK] = "beforeChunk",
    [BATCH_AFTER_CHUNK] = "afterChunk",
    [BATCH_ON_ERROR] = "onError",
    [BATCH_BEFORE_READ] = "beforeRead",
    [BATCH_AFTER_READ] = "afterRead",
    [BATCH_ON_READ_ERROR] = "onReadError",
    [BATCH_BEFORE_PROCESS] = "beforeProcess",
    [BATCH_AFTER_PROCESS] = "afterProcess",
    [BATCH_ON_PROCESS_ERROR] = "onProcessError",
    [BATCH_BEFORE_WRITE] = "beforeWrite",
    [BATCH_AFTER_WRITE] = "afterWrite",
    [BATCH_ON_WRITE_ERROR] = "onWriteError",
    [BATCH_ON_SKIP_READ_ITEM] = "onSkipReadItem",
    [BATCH_ON_SKIP_PROCESS_ITEM] = "onSkipProcessItem",
    [BATCH_ON_SKIP_WRITE_ITEM] = "onSkipWriteItem",
    [BATCH_ON_RETRY_READ_EXCEPTION] = "onRetryReadException",
    [BATCH_ON_RETRY_PROCESS_EXCEPTION] = "onRetryProcessException",
    [BATCH_ON_RETRY_WRITE_EXCEPTION] = "onRetryWriteException",
};

const char *batch_method_name(BatchMethod method)
{
    return method < BATCH_METHOD_COUNT ? method_names[method] : NULL;
}

BatchMethod method_named(const char *name)
{
    BatchMethod method = 0;
    while (method < BATCH_METHOD_COUNT && g_strcmp0(method_names[method], name) != 0)
        method++;
    return method;
}

void listeners_add(Listeners *listeners, Instance *instance)
{
    if (!listeners->instances)
        listeners->instances = g_ptr_array_new();
    g_ptr_array_add(listeners->instances, instance);
    for (BatchMethod method = 0; method < BATCH_METHOD_COUNT; method++)
        listeners->methods |= (uint64_t)instance_handles(instance, method) << method;
}

void listeners_clear(Listeners *listeners)
{
    g_clear_pointer(&listeners->instances, g_ptr_array_unref);
}

bool listeners_call(const Listeners *listeners, BatchCall *call)
{
    if (!listeners_have(listeners, call->method))
        return true;
    Fault *first = NULL;
    FOR_EACH (Instance, instance, listeners->instances) {
        if (instance_call(instance, call))
            continue;
        if (!g_str_has_prefix(method_names[call->method], "after"))
            return false;
        if (!first)
            first = raised_take();
    }
    return !first || raise_fault(first);
}
