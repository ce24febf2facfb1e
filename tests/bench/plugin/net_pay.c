/* The payroll processor as a plugin. */
#include <batchyard.h>

enum { BASE = 3, ADDED = 3, CENTS = 2 };

static bool share_of(BatchContext *ctx, const BatchValue *base, uint64_t percent, BatchValue *share)
{
    BatchValue rate = batch_value(BATCH_DECIMAL, CENTS, 0, percent, 0);
    return batch_calculate(ctx, base, '*', &rate, share) && batch_round(ctx, share, CENTS, BATCH_HALF_EVEN, share);
}

static bool process(void *self, BatchContext *ctx, BatchValue *record)
{
    static const char *const names[ADDED] = {"tax", "bonus", "net"};
    static const BatchSchema *wider[ADDED];
    BatchValue base = record->as.many.values[BASE], added[ADDED];
    if (!share_of(ctx, &base, 27, &added[0]) || !share_of(ctx, &base, 15, &added[1]) ||
        !batch_calculate(ctx, &base, '+', &added[1], &added[2]) ||
        !batch_calculate(ctx, &added[2], '-', &added[0], &added[2]))
        return false;
    for (size_t i = 0; i < ADDED; i++) {
        if (!wider[i])
            wider[i] = batch_schema_with(record->as.many.schema, names[i]);
        *batch_record_extend(ctx, record, wider[i]) = added[i];
    }
    return true;
}

const BatchArtifact *const *batch_plugin_v1(void)
{
    static const BatchProcessor processor = {.process = process};
    static const BatchArtifact net_pay = {.size = sizeof(BatchArtifact), .name = "netPay", .processor = &processor};
    static const BatchArtifact *const artifacts[] = {&net_pay, NULL};
    return artifacts;
}
