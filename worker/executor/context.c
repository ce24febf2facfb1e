/* The services that batchyard.h offers an artifact, but for the job and step contexts. */
#include <stdio.h>

#include "common/decimal.h"
#include "common/mask.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/catalog.h"
#include "worker/executor/instance.h"

void batch_catch(BatchContext *ctx, const char **error_class, const char **message)
{
    g_autoptr(Fault) fault = raised_take();
    *error_class = arena_copy(&ctx->session->chunk, fault->error_class, strlen(fault->error_class));
    *message = arena_copy(&ctx->session->chunk, fault->message, strlen(fault->message));
}

void batch_log(BatchContext *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* The supervisor reads stdout and stderr alike, so that what child processes print is logged too. */
    (void)fprintf(stderr, "%s\n", line);
}

void *batch_alloc(BatchContext *ctx, size_t size)
{
    return arena_alloc(&ctx->session->chunk, size);
}

void batch_mark(BatchContext *ctx)
{
    ctx->session->mark = ctx->session->chunk;
}

void batch_rewind(BatchContext *ctx)
{
    arena_rewind(&ctx->session->chunk, &ctx->session->mark);
}

const uint32_t *batch_chunk_number(BatchContext *ctx)
{
    return &ctx->session->chunk_number;
}

static inline void make_record(BatchValue *record, const BatchSchema *schema, uint32_t width, uint16_t spare,
                               BatchValue *values)
{
    record->type = BATCH_RECORD;
    record->scale = 0;
    record->spare = spare;
    record->length = width;
    record->as.many.values = values;
    record->as.many.schema = schema;
}

BatchValue *batch_record(BatchContext *ctx, const BatchSchema *schema, BatchValue *record)
{
    Session *session = ctx->session;
    BatchValue *values = ARENA_NEW(&session->chunk, BatchValue, schema->count + session->record_slack);
    make_record(record, schema, schema->count, session->record_slack, values);
    return values;
}

BatchValue *batch_records(BatchContext *ctx, const BatchSchema *schema, BatchItem *items, size_t count)
{
    uint32_t width = schema->count;
    uint16_t spare = ctx->session->record_slack;
    BatchValue *values = ARENA_NEW(&ctx->session->chunk, BatchValue, count * (width + spare));
    for (size_t i = 0; i < count; i++)
        make_record(&items[i].value, schema, width, spare, values + i * (width + spare));
    return values;
}

BatchValue *batch_record_extend(BatchContext *ctx, BatchValue *record, const BatchSchema *wider)
{
    enum { MOST_SLACK = 256 };
    if (record->spare == 0) {
        /* Later records get the room from the start, so that this copy soon stops happening. */
        Session *session = ctx->session;
        session->record_slack = MIN(session->record_slack + 1, MOST_SLACK);
        record->spare = session->record_slack;
        BatchValue *values = ARENA_NEW(&session->chunk, BatchValue, record->length + record->spare);
        record->as.many.values = memcpy(values, record->as.many.values, record->length * sizeof *values);
    }
    record->spare--;
    record->as.many.schema = wider;
    BatchValue *field = &record->as.many.values[record->length++];
    *field = (BatchValue){0};
    return field;
}

bool batch_stopping(BatchContext *ctx)
{
    return uplink_stopping(ctx->session->uplink);
}

bool batch_sleep(BatchContext *ctx, double seconds)
{
    return uplink_sleep(ctx->session->uplink, seconds);
}

void batch_progress(BatchContext *ctx, double fraction)
{
    ctx->session->report->progress = fraction > 0 ? MIN(fraction, 1) : 0;
}

bool batch_parse(BatchContext *ctx, BatchType type, BatchBytes text, BatchValue *value)
{
    g_autoptr(GError) error = NULL;
    if (type < BATCH_BOOL || type > BATCH_TIMESTAMP)
        return batch_fail(ctx, "batch.plugin", "batch_parse reads only booleans, numbers, dates and timestamps");
    return scalar_parse(type, text, value, &error) || raise_error(error);
}

BatchBytes batch_format(BatchContext *ctx, const BatchValue *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    value_append_text(text, value);
    return (BatchBytes){arena_copy(&ctx->session->chunk, text->str, text->len), text->len};
}

static bool require_exact(BatchContext *ctx, const BatchValue *value)
{
    return value->type == BATCH_DECIMAL || value->type == BATCH_INT ||
           batch_fail(ctx, "batch.data.value", "expected a decimal, found %s", value_type_name(value->type));
}

static bool overflow(BatchContext *ctx)
{
    return batch_fail(ctx, "batch.data.value", "the result has more than %d digits", DECIMAL_MAX_DIGITS);
}

bool batch_calculate(BatchContext *ctx, const BatchValue *left, char operation, const BatchValue *right,
                     BatchValue *result)
{
    if (!require_exact(ctx, left) || !require_exact(ctx, right))
        return false;
    switch (operation) {
    case '+':
        return decimal_add(left, right, result) || overflow(ctx);
    case '-':
        return decimal_subtract(left, right, result) || overflow(ctx);
    case '*':
        return decimal_multiply(left, right, result) || overflow(ctx);
    default:
        return batch_fail(ctx, "batch.plugin", "batch_calculate has no operation '%c'", operation);
    }
}

bool batch_round(BatchContext *ctx, const BatchValue *decimal, int places, BatchRounding rounding, BatchValue *result)
{
    static const Rounding modes[] = {
        [BATCH_HALF_EVEN] = ROUND_HALF_EVEN, [BATCH_HALF_UP] = ROUND_HALF_UP, [BATCH_DOWN] = ROUND_DOWN};
    if (places < 0)
        return batch_fail(ctx, "batch.plugin", "batch_round cannot round to %d places", places);
    return require_exact(ctx, decimal) && (decimal_round(decimal, places, modes[rounding], result) || overflow(ctx));
}

const char *batch_property(BatchContext *ctx, const char *name)
{
    const JslResolved *given = instance_property(ctx, name);
    if (given)
        return given->text;
    const BatchProperty *row = ctx->artifact.properties ? property_find(ctx->artifact.properties, name) : NULL;
    return row ? row->fallback : NULL;
}

bool batch_property_bool(BatchContext *ctx, const char *name)
{
    const char *text = batch_property(ctx, name);
    return text && g_ascii_strcasecmp(text, "true") == 0;
}

int64_t batch_property_count(BatchContext *ctx, const char *name, int64_t absent)
{
    const char *text = batch_property(ctx, name);
    gint64 count = 0;
    return text && g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &count, NULL) ? count : absent;
}

size_t batch_property_spans(BatchContext *ctx, const char *name, const BatchSpan **spans)
{
    static const BatchSpanKind kinds[] = {
        [JSL_LITERAL] = BATCH_SPAN_LITERAL, [JSL_DATA] = BATCH_SPAN_DATA, [JSL_SECRET] = BATCH_SPAN_SECRET};
    const JslResolved *property = instance_property(ctx, name);
    size_t count = property ? property->spans->len : 0;
    BatchSpan *made = ARENA_NEW(&ctx->session->chunk, BatchSpan, count);
    for (size_t i = 0; i < count; i++) {
        const JslSpan *span = &g_array_index(property->spans, JslSpan, i);
        made[i] = (BatchSpan){kinds[span->kind], {property->text + span->start, span->length}};
    }
    *spans = made;
    return count;
}

bool batch_property_varies(BatchContext *ctx, const char *name)
{
    const JslResolved *property = instance_property(ctx, name);
    return property && property->per_partition;
}

const char *batch_job_files(BatchContext *ctx)
{
    return ctx->session->files;
}

void batch_declare(BatchContext *ctx, BatchDeclared kind, const char *property, const char *value)
{
    if (kind == BATCH_OUTPUT_FILE)
        set_string(&ctx->output, value);
    Session *session = ctx->session;
    if (!session->share)
        return;
    const JslResolved *given = instance_property(ctx, property);
    Declaration *declaration = message_new(&declaration__descriptor);
    declaration->kind = (Declaration__Kind)kind;
    declaration->property = g_strdup_printf("\"%s\" of %s", property, ctx->ref);
    declaration->value = mask_text(value ? value : "", session->task->inputs);
    declaration->per_partition = given ? given->per_partition : ctx->per_partition;
    APPEND(session->report, declarations, declaration);
}

const BatchAttempt *batch_attempt(BatchContext *ctx)
{
    return &ctx->session->attempt;
}

bool batch_confirm(BatchContext *ctx)
{
    return session_confirm(ctx->session, NULL);
}

bool batch_refuse(BatchContext *ctx, size_t index)
{
    return ctx->session->refuse && ctx->session->refuse(ctx->session->refuse_data, index);
}

bool batch_catch_up(BatchContext *ctx)
{
    return !ctx->session->catch_up || ctx->session->catch_up(ctx->session->catch_up_data);
}

void batch_claim_lost(BatchContext *ctx)
{
    ctx->session->claim_lost = true;
}
