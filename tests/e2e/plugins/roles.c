/* An artifact for every role. They tell the job's log what they see. */
#include <batchyard.h>
#include <stdlib.h>
#include <string.h>

/* Chunk memory that is terminated, for "%s". */
static const char *show(BatchContext *ctx, const BatchValue *value)
{
    BatchBytes text = batch_format(ctx, value);
    char *copy = memcpy(batch_alloc(ctx, text.size + 1), text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

static BatchValue field(BatchContext *ctx, BatchField name)
{
    BatchValue value = {0};
    batch_get(ctx, name, &value);
    return value;
}

static BatchValue string(const char *text)
{
    return batch_text(text, strlen(text));
}

static void *new_counter(BatchContext *ctx)
{
    (void)ctx;
    return calloc(1, sizeof(int64_t));
}

/* The reader gives {n} for n from "first" to "last". */

static bool open_numbers(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    (void)range;
    *(int64_t *)self = position->type == BATCH_INT ? position->as.integer : batch_property_count(ctx, "first", 0);
    return true;
}

static BatchRead read_number(void *self, BatchContext *ctx, BatchItem *item)
{
    int64_t *next = self;
    if (*next > batch_property_count(ctx, "last", 0))
        return BATCH_READ_END;
    item->file = "numbers";
    item->line = (*next)++;
    if (item->line == batch_property_count(ctx, "bad", -1)) {
        batch_fail(ctx, "roles.unreadable", "a bad number");
        return BATCH_READ_BAD;
    }
    *batch_record(ctx, batch_schema((const char *[]){"n"}, 1), &item->value) = batch_int(item->line);
    return BATCH_READ_ITEM;
}

static bool counter_position(void *self, BatchContext *ctx, BatchValue *position)
{
    (void)ctx;
    *position = batch_int(*(int64_t *)self);
    return true;
}

/* The processor adds price = n * "rate", in cents, and filters out the number "drop". */
static bool price(void *self, BatchContext *ctx, BatchValue *item)
{
    (void)self;
    BatchValue n = *batch_lookup(item, "n"), rate, exact;
    if (n.as.integer == batch_property_count(ctx, "drop", -1)) {
        *item = (BatchValue){0};
        return true;
    }
    const char *text = batch_property(ctx, "rate");
    return batch_parse(ctx, BATCH_DECIMAL, (BatchBytes){text, strlen(text)}, &rate) &&
           batch_calculate(ctx, &n, '*', &rate, &exact) &&
           batch_round(ctx, &exact, 2, BATCH_HALF_EVEN,
                       batch_record_extend(ctx, item, batch_schema_with(item->as.many.schema, "price")));
}

/* The writer numbers the items that it logs, and refuses the number "refuse". */

static bool open_log(void *self, BatchContext *ctx, const BatchValue *position)
{
    (void)ctx;
    *(int64_t *)self = position->as.integer;
    return true;
}

static bool write_log(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (batch_lookup(&items[i].value, "n")->as.integer != batch_property_count(ctx, "refuse", -1)) {
            batch_log(ctx, "item %d: %s", (int)++*(int64_t *)self, show(ctx, &items[i].value));
            continue;
        }
        batch_fail(ctx, "roles.refused", "an unwanted number");
        if (!batch_refuse(ctx, i))
            return false;
    }
    return true;
}

/* Logs the method's name and arguments. */
static bool trace(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    batch_log(ctx, "%s(%s%s%s)", batch_method_name(call->method), call->count ? show(ctx, call->arguments[0]) : "",
              call->count > 1 ? ", " : "", call->count > 1 ? show(ctx, call->arguments[1]) : "");
    return true;
}

static bool every_second_item(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)ctx;
    call->result = batch_bool(++*(int64_t *)self % 2 == 0);
    return true;
}

static bool report_contexts(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    static const BatchField shown[] = {
        BATCH_OWN_PROPERTIES, BATCH_JOB_NAME,  BATCH_JOB_EXECUTION_ID, BATCH_JOB_PARAMETERS,
        BATCH_JOB_PROPERTIES, BATCH_STEP_NAME, BATCH_STEP_PROPERTIES,  BATCH_STEP_BATCH_STATUS,
    };
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
        BatchValue value = field(ctx, shown[i]);
        batch_log(ctx, "%s", show(ctx, &value));
    }
    call->result = string("REPORTED");
    BatchValue answer = batch_int(42), pair[] = {string("from"), string("C")};
    return batch_set(ctx, BATCH_STEP_PERSISTENT, &answer) &&
           batch_set(ctx, BATCH_JOB_PERSISTENT, &(BatchValue){.type = BATCH_MAP, .length = 2, .as.many.values = pair});
}

static bool decide(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    call->result = string(show(ctx, batch_lookup(&call->arguments[0]->as.many.values[0], "persistent")));
    return true;
}

static bool validate(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    const char *colour = show(ctx, batch_lookup(call->arguments[0], "colour"));
    return strcmp(colour, "green") == 0 || batch_fail(ctx, "roles.colour", "%s is not green", colour);
}

/* Partition p gets the numbers 10p + 1 to 10p + "each". */
static bool map_partitions(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    enum { PARTITIONS = 3 };
    BatchValue *sets = batch_alloc(ctx, PARTITIONS * sizeof *sets);
    for (int64_t p = 0; p < PARTITIONS; p++) {
        BatchValue *range = batch_record(ctx, batch_schema((const char *[]){"first", "last"}, 2), &sets[p]);
        range[0] = batch_int(10 * p + 1);
        range[1] = batch_int(10 * p + batch_property_count(ctx, "each", 0));
    }
    *batch_record(ctx, batch_schema((const char *[]){"properties"}, 1), &call->result) =
        (BatchValue){.type = BATCH_LIST, .length = PARTITIONS, .as.many.values = sets};
    return true;
}

static bool collect_partition_number(void *self, BatchContext *ctx, BatchCall *call)
{
    (void)self;
    return batch_get(ctx, BATCH_STEP_PARTITION, &call->result);
}

static bool add_to_exit_status(void *self, BatchContext *ctx, BatchCall *call)
{
    BatchValue sum = batch_int(*(int64_t *)self += call->arguments[0]->as.integer);
    BatchValue status = string(show(ctx, &sum));
    return batch_set(ctx, BATCH_STEP_EXIT_STATUS, &status);
}

static const BatchProperty number_properties[] = {
    {.name = "first", .type = BATCH_PROPERTY_COUNT, .fallback = "1"},
    {.name = "last", .type = BATCH_PROPERTY_COUNT, .required = true},
    {.name = "bad", .type = BATCH_PROPERTY_COUNT},
    {0},
};
static const BatchReader numbers = {.open = open_numbers, .read = read_number, .position = counter_position};
static const BatchProcessor pricer = {.process = price};
static const BatchWriter logger = {.open = open_log, .write = write_log, .position = counter_position};

#define ARTIFACT(...)                                                                      \
    &(const BatchArtifact)                                                                 \
    {                                                                                      \
        .size = sizeof(BatchArtifact), .create = new_counter, .destroy = free, __VA_ARGS__ \
    }

static BatchArtifact tracer = {.size = sizeof(BatchArtifact), .name = "tracer"};

static const BatchArtifact *const artifacts[] = {
    ARTIFACT(.name = "numbers", .reader = &numbers, .properties = number_properties),
    ARTIFACT(.name = "pricer", .processor = &pricer),
    ARTIFACT(.name = "logger", .writer = &logger),
    ARTIFACT(.name = "pairs", .methods[BATCH_IS_READY_TO_CHECKPOINT] = every_second_item),
    ARTIFACT(.name = "reporter", .methods[BATCH_PROCESS] = report_contexts),
    ARTIFACT(.name = "decider", .methods[BATCH_DECIDE] = decide),
    ARTIFACT(.name = "validator", .methods[BATCH_VALIDATE] = validate),
    ARTIFACT(.name = "mapper", .methods[BATCH_MAP_PARTITIONS] = map_partitions),
    ARTIFACT(.name = "collector", .methods[BATCH_COLLECT_PARTITION_DATA] = collect_partition_number),
    ARTIFACT(.name = "analyzer",
             .methods = {[BATCH_ANALYZE_COLLECTOR_DATA] = add_to_exit_status, [BATCH_ANALYZE_STATUS] = trace}),
    &tracer,
    NULL,
};

const BatchArtifact *const *batch_plugin_v1(void)
{
    for (int method = 0; method < BATCH_METHOD_COUNT; method++)
        tracer.methods[method] = trace;
    return artifacts;
}
