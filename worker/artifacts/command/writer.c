/* commandWriter. A chunk counts as written once the program has read it and waits for more. */
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/child.h"
#include "worker/artifacts/command/protocol.h"

/* For a program that has read everything, but never looks idle. */
enum { REST_PATIENCE = 10000 };

/* A position is a list of these. */
enum { POSITION_WRITTEN, POSITION_OVERWRITTEN, POSITION_LAST, POSITION_LENGTH };

typedef struct {
    ShellScript script;
    Child *child;
    int64_t written;   /* by all runs of the command */
    char *overwritten; /* a file that one of them did not open to append, or NULL */
    BatchValue position[POSITION_LENGTH];
    bool has_run, at_last_chunk;
    bool awaits_retry; /* it is closed for a rollback, and the command runs on */
} Writer;

static bool open_writer(void *self, BatchContext *ctx, const BatchValue *position)
{
    static const BatchValue fresh[POSITION_LENGTH];
    Writer *writer = self;
    const BatchValue *saved =
        position->type == BATCH_LIST && position->length == POSITION_LENGTH ? position->as.many.values : fresh;
    const BatchValue *file = &saved[POSITION_OVERWRITTEN];
    writer->written = saved[POSITION_WRITTEN].as.integer;
    writer->awaits_retry = false;
    if (writer->child)
        return true;
    g_free(writer->overwritten);
    writer->overwritten = file->type == BATCH_TEXT ? g_strndup(file->as.text, file->length) : NULL;
    /* A command that fails at its end may have lost any item. Running it again on none would hide that. */
    if (!writer->written || !saved[POSITION_LAST].as.integer)
        return true;
    return batch_fail(
        ctx, "batch.command",
        "the step failed after the command had been given all %" G_GINT64_FORMAT
        " items, and a restart cannot give them again\nhint: To send them all again, launch with --new. If "
        "the command did save them, restart with --skip-step.",
        writer->written);
}

static bool note_last_chunk(void *self, BatchContext *ctx, bool last)
{
    Writer *writer = self;
    writer->at_last_chunk = last;
    return true;
}

/* Whether other partitions run the very same command. */
static bool has_twins(BatchContext *ctx)
{
    BatchValue partition;
    return batch_get(ctx, BATCH_STEP_PARTITION, &partition) && partition.type != BATCH_NULL &&
           !batch_property_varies(ctx, "command");
}

static bool check_nothing_at_stake(Writer *writer, GError **error)
{
    if (writer->overwritten && g_file_test(writer->overwritten, G_FILE_TEST_EXISTS))
        return fail(error, "batch.config",
                    "the command would start again and write over \"%s\", which holds earlier items\nhint: Launch with "
                    "--new; or move that file aside, and restart. A program that appends needs neither.",
                    writer->overwritten);
    g_clear_pointer(&writer->overwritten, g_free);
    return true;
}

/* Run a second time, "cat > out" would wipe out what is committed. So sh is told to overwrite no file. */
static bool start(Writer *writer, BatchContext *ctx, GError **error)
{
    if (writer->child)
        return true;
    writer->has_run = true;
    if (!check_nothing_at_stake(writer, error))
        return false;
    bool is_one_of_several = writer->written || has_twins(ctx);
    if (is_one_of_several)
        batch_log(ctx, "the command runs more than once in this step, so \">\" may not overwrite a file; add to one "
                       "with \">>\"");
    g_autofree char *text = g_strconcat(is_one_of_several ? "set -C; " : "", writer->script.text, NULL);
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
    bool is_first = !writer->child;
    if (!start(writer, ctx, &error))
        return builtin_fail(ctx, error);
    int64_t encoded = 0;
    if (!encode(writer, ctx, items, count, &encoded))
        return false;
    if (!hand_over(writer->child, &error)) {
        g_clear_pointer(&writer->child, child_free);
        return builtin_fail(ctx, error);
    }
    if (is_first)
        writer->overwritten = child_overwritten_file(writer->child);
    writer->written += encoded;
    return true;
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Writer *writer = self;
    writer->position[POSITION_LAST] = batch_bool(writer->at_last_chunk);
    writer->position[POSITION_WRITTEN] = batch_int(writer->written);
    writer->position[POSITION_OVERWRITTEN] =
        writer->overwritten ? value_of_string(writer->overwritten) : (BatchValue){0};
    *position = (BatchValue){.type = BATCH_LIST, .length = POSITION_LENGTH, .as.many.values = writer->position};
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
    bool goes_well = !batch_stopping(ctx) && !step_has_failed(ctx);
    writer->awaits_retry = goes_well && !writer->at_last_chunk;
    if (writer->awaits_retry)
        return true;
    /* A step with no items still runs the command, as it still publishes a file. */
    if (goes_well && !writer->has_run && !writer->written && !start(writer, ctx, &error))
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
    if (writer->awaits_retry && writer->child)
        child_finish(writer->child, NULL);
    child_free(writer->child);
    shell_script_clear(&writer->script);
    g_free(writer->overwritten);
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
    .settle = note_last_chunk,
};
