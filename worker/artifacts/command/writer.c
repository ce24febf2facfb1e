/* commandWriter. A chunk counts as written once the program has read it and waits for more. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/child.h"
#include "worker/artifacts/command/protocol.h"

/* For a program that has read everything, but never looks idle. */
enum { REST_PATIENCE = 10000 };

typedef struct {
    ShellScript script;
    Child *child;
    int64_t written; /* by all runs of the command; it is the position */
    bool has_run;
} Writer;

static bool open_writer(void *self, BatchContext *ctx, const BatchValue *position)
{
    Writer *writer = self;
    writer->written = position->type == BATCH_INT ? position->as.integer : 0;
    return true;
}

/* Run again as it is, "cat > out" would wipe out what is committed. So sh is told to overwrite no file. */
static bool start(Writer *writer, BatchContext *ctx, GError **error)
{
    if (writer->child)
        return true;
    if (writer->written)
        batch_log(ctx,
                  "the command starts again, after the %" G_GINT64_FORMAT
                  " items that it had; \">\" may not overwrite a file now, so add to one with \">>\"",
                  writer->written);
    g_autofree char *text = g_strconcat(writer->written ? "set -C; " : "", writer->script.text, NULL);
    writer->has_run = true;
    writer->child = child_start(ctx, &(ShellScript){text, writer->script.values}, CHILD_FED, error);
    return writer->child != NULL;
}

/* Returns false if an item is bad and may not be skipped. Nothing has been handed over then. */
static bool encode(Writer *writer, BatchContext *ctx, const BatchItem *items, size_t count, int64_t *encoded)
{
    GString *input = child_input(writer->child);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        if (protocol_append(input, &items[i].value, &error)) {
            ++*encoded;
        } else if (!builtin_fail(ctx, error) && !batch_refuse(ctx, i)) {
            g_string_truncate(input, 0);
            return false;
        }
    }
    return true;
}

static bool hand_over(Child *child, GError **error)
{
    if (!child_await_rest(child, REST_PATIENCE, error))
        return false;
    if (child_left_input(child))
        return child_finish(child, error) && child_fail(child, " before it had read all items", error);
    return !child_has_ended(child) || child_check_exit(child, error);
}

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    Writer *writer = self;
    g_autoptr(GError) error = NULL;
    if (!start(writer, ctx, &error))
        return builtin_fail(ctx, error);
    int64_t encoded = 0;
    if (!encode(writer, ctx, items, count, &encoded))
        return false;
    if (!hand_over(writer->child, &error)) {
        g_clear_pointer(&writer->child, child_free);
        return builtin_fail(ctx, error);
    }
    writer->written += encoded;
    return true;
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    const Writer *writer = self;
    *position = batch_int(writer->written);
    return true;
}

static bool step_has_failed(BatchContext *ctx)
{
    BatchValue status;
    return batch_get(ctx, BATCH_STEP_BATCH_STATUS, &status) && g_str_has_prefix(status.as.text, "FAILED");
}

static bool close_writer(void *self, BatchContext *ctx)
{
    Writer *writer = self;
    g_autoptr(GError) error = NULL;
    /* A step with no items still runs the command, as it still publishes a file. */
    if (!writer->has_run && !batch_stopping(ctx) && !step_has_failed(ctx) && !start(writer, ctx, &error))
        return builtin_fail(ctx, error);
    g_autoptr(Child) child = g_steal_pointer(&writer->child);
    if (!child || child_finish(child, &error))
        return true;
    /* It may have lost items that count as written, so this is no clean stop. */
    if (g_str_equal(error_class(error), BATCH_INTERRUPTED))
        return batch_fail(ctx, "batch.command",
                          "the step was stopped, and the command was ended before it had finished with its items");
    return builtin_fail(ctx, error);
}

static void destroy(void *self)
{
    Writer *writer = self;
    child_free(writer->child);
    shell_script_clear(&writer->script);
    g_free(writer);
}

static void *create(BatchContext *ctx)
{
    Writer *writer = g_new0(Writer, 1);
    if (!command_load(ctx, &writer->script))
        g_clear_pointer(&writer, destroy);
    return writer;
}

const BatchArtifact command_writer = {
    .size = sizeof(BatchArtifact),
    .name = "commandWriter",
    .properties = command_writer_properties,
    .create = create,
    .destroy = destroy,
    .writer = &(
        const BatchWriter){.open = open_writer, .write = write_items, .position = give_position, .close = close_writer},
};
