/* logListener: a line of the job's log when the job, or a step, begins and ends. */
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

static BatchValue get(BatchContext *ctx, BatchField field)
{
    BatchValue value = {0};
    batch_get(ctx, field, &value);
    return value;
}

static GString *begin_line(BatchContext *ctx, const char *noun, BatchField name)
{
    GString *line = g_string_new(noun);
    BatchValue value = get(ctx, name);
    g_string_append_c(line, ' ');
    value_append_text(line, &value);
    return line;
}

/* The status is not final yet: a later listener may still fail it. */
static void append_outcome(GString *line, BatchValue status, BatchValue error)
{
    const BatchValue *message = batch_lookup(&error, "message");
    g_autofree char *name = g_strndup(status.as.text, status.length);
    bool failed = g_strcmp0(name, "FAILED") == 0;
    g_string_append(line, failed ? " failed" : g_strcmp0(name, "STOPPING") == 0 ? " stopped" : " finished");
    if (failed && message)
        g_string_append_printf(line, " (%.*s)", (int)message->length, message->as.text);
}

static int64_t count_of(const BatchValue *metrics, const char *name)
{
    const BatchValue *count = batch_lookup(metrics, name);
    return count ? count->as.integer : 0;
}

static void append_counts(GString *line, BatchValue metrics, BatchValue totals)
{
    if (count_of(&metrics, "commitCount"))
        g_string_append_printf(line,
                               ": %" G_GINT64_FORMAT " read, %" G_GINT64_FORMAT " written, %" G_GINT64_FORMAT
                               " filtered, %" G_GINT64_FORMAT " skipped",
                               count_of(&metrics, "readCount"), count_of(&metrics, "writeCount"),
                               count_of(&metrics, "filterCount"),
                               count_of(&metrics, "readSkipCount") + count_of(&metrics, "processSkipCount") +
                                   count_of(&metrics, "writeSkipCount"));
    if (totals.length) {
        g_string_append(line, "; totals ");
        value_append_text(line, &totals);
    }
}

static bool on_job(void *self, BatchContext *ctx, BatchCall *call)
{
    g_autoptr(GString) line = begin_line(ctx, "job", BATCH_JOB_NAME);
    if (call->method == BATCH_BEFORE_JOB)
        g_string_append(line, " started");
    else
        append_outcome(line, get(ctx, BATCH_JOB_BATCH_STATUS), get(ctx, BATCH_JOB_ERROR));
    batch_log(ctx, "%s", line->str);
    return true;
}

static bool on_step(void *self, BatchContext *ctx, BatchCall *call)
{
    g_autoptr(GString) line = begin_line(ctx, "step", BATCH_STEP_NAME);
    if (call->method == BATCH_BEFORE_STEP) {
        g_string_append(line, " started");
    } else {
        append_outcome(line, get(ctx, BATCH_STEP_BATCH_STATUS), get(ctx, BATCH_STEP_ERROR));
        append_counts(line, get(ctx, BATCH_STEP_METRICS), get(ctx, BATCH_STEP_TOTALS));
    }
    batch_log(ctx, "%s", line->str);
    return true;
}

const BatchArtifact log_listener = {
    .size = sizeof(BatchArtifact),
    .name = "logListener",
    .properties = log_listener_properties,
    .methods = {[BATCH_BEFORE_JOB] = on_job,
                [BATCH_AFTER_JOB] = on_job,
                [BATCH_BEFORE_STEP] = on_step,
                [BATCH_AFTER_STEP] = on_step},
};
