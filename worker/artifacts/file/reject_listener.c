/* rejectListener: a JSON line for each skipped item, in a staged output. */
#include "common/json.h"
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output.h"

static bool append_line(void *self, const BatchSchema *fields, const BatchValue *reject, GString *text, GError **error)
{
    json_append(text, reject, false);
    g_string_append_c(text, '\n');
    return true;
}

static void *create(BatchContext *ctx)
{
    return staged_output_new(ctx, &(OutputFormat){.record = append_line});
}

static BatchValue member(const BatchValue *error, const char *name)
{
    const BatchValue *found = batch_lookup(error, name);
    return found ? *found : (BatchValue){0};
}

static BatchValue record_of(BatchContext *ctx, const BatchItem *item)
{
    if (!item->raw.data && item->value.type == BATCH_NULL)
        return (BatchValue){0};
    BatchBytes text = item->raw.data ? item->raw : batch_format(ctx, &item->value);
    return batch_text(text.data, text.size);
}

static bool write_reject(void *self, BatchContext *ctx, const BatchItem *item, const BatchValue *error)
{
    BatchValue members[2 * 5];
    BatchItem reject = {.value = {.type = BATCH_MAP, .as.many.values = members}};
    value_map_add(&reject.value, "file", value_of_string(item->file));
    value_map_add(&reject.value, "line", item->line > 0 ? batch_int(item->line) : (BatchValue){0});
    value_map_add(&reject.value, "record", record_of(ctx, item));
    value_map_add(&reject.value, "class", member(error, "class"));
    value_map_add(&reject.value, "message", member(error, "message"));
    return staged_output_write(self, ctx, &reject, 1);
}

/* In all three methods the error is the last argument. */
static bool on_skip(void *self, BatchContext *ctx, BatchCall *call)
{
    const BatchValue *error = call->arguments[call->count - 1];
    if (call->item_count == 0)
        return write_reject(self, ctx, &(BatchItem){0}, error);
    for (size_t i = 0; i < call->item_count; i++)
        if (!write_reject(self, ctx, &call->items[i], error))
            return false;
    return true;
}

const BatchArtifact reject_listener = {
    .size = sizeof(BatchArtifact),
    .name = "rejectListener",
    .self_contained = true,
    .properties = reject_listener_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_listener,
    .staged = &staged_output_staging,
    .methods = {[BATCH_ON_SKIP_READ_ITEM] = on_skip,
                [BATCH_ON_SKIP_PROCESS_ITEM] = on_skip,
                [BATCH_ON_SKIP_WRITE_ITEM] = on_skip},
};
