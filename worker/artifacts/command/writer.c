/* commandWriter. A chunk commits once the program has read it and waits for more. That does not show that it is saved,
 * so the program is started a second time only if the ledger allows it. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/child.h"
#include "worker/artifacts/command/protocol.h"
#include "worker/artifacts/command/recipient.h"

typedef struct {
    ShellScript script;
    Ledger ledger;
    Recipient *recipient;
    bool has_opened, has_run, at_last_chunk;
    bool awaits_retry; /* it is closed for a rollback, and the command runs on */
} Writer;

static bool check_may_go_on(Writer *writer, BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    return writer->recipient || ledger_check(&writer->ledger, batch_property_bool(ctx, "resumable"), &error) ||
           builtin_fail(ctx, error);
}

/* A rollback takes nothing back from the program, and so leaves the ledger as it is. */
static bool open_writer(void *self, BatchContext *ctx, const BatchValue *position)
{
    Writer *writer = self;
    writer->awaits_retry = false;
    if (writer->has_opened)
        return true;
    writer->has_opened = true;
    ledger_load(&writer->ledger, position);
    return check_may_go_on(writer, ctx);
}

/* The check is made here too, where no rule can skip it. */
static bool settle(void *self, BatchContext *ctx, bool last)
{
    Writer *writer = self;
    writer->at_last_chunk = last;
    return check_may_go_on(writer, ctx);
}

static bool start(Writer *writer, BatchContext *ctx)
{
    if (!check_may_go_on(writer, ctx))
        return false;
    g_autoptr(GError) error = NULL;
    writer->has_run = true;
    writer->recipient = recipient_start(ctx, &writer->script, &writer->ledger, &error);
    return writer->recipient || builtin_fail(ctx, error);
}

/* Returns false if an item is bad and may not be skipped. Nothing has been handed over then. */
static bool encode(Writer *writer, BatchContext *ctx, const BatchItem *items, size_t count, int64_t *encoded)
{
    GString *input = recipient_input(writer->recipient);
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

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    Writer *writer = self;
    int64_t encoded = 0;
    if ((!writer->recipient && !start(writer, ctx)) || !encode(writer, ctx, items, count, &encoded))
        return false;
    g_autoptr(GError) error = NULL;
    if (recipient_give(writer->recipient, encoded, &error))
        return true;
    g_clear_pointer(&writer->recipient, recipient_free);
    return builtin_fail(ctx, error);
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Writer *writer = self;
    /* A restart with no items left must not hide that the command has yet to end well. */
    if (writer->at_last_chunk && writer->recipient) {
        bool has_saved = writer->ledger.doubt == DOUBT_NONE || writer->ledger.doubt == DOUBT_UNFINISHED ||
                         batch_property_bool(ctx, "resumable");
        writer->ledger.doubt = has_saved ? DOUBT_UNFINISHED : DOUBT_AT_END;
    }
    *position = ledger_position(&writer->ledger, ctx);
    return true;
}

/* How the program ended is known only after the last commit. */
static bool revise_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Writer *writer = self;
    if (!writer->has_run)
        return false;
    g_auto(Ledger) committed = {0};
    ledger_load(&committed, position);
    writer->ledger.written = committed.written;
    *position = ledger_position(&writer->ledger, ctx);
    return committed.written || writer->ledger.doubt == DOUBT_SHARED_FILE;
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
    bool owes_run = !writer->ledger.written || writer->ledger.doubt == DOUBT_UNFINISHED;
    if (goes_well && !writer->has_run && owes_run && !start(writer, ctx))
        return false;
    g_autoptr(Recipient) recipient = g_steal_pointer(&writer->recipient);
    /* If there is none, the program may have failed on the last chunk, and a rule skipped that. */
    if (!recipient)
        return !goes_well || writer->ledger.doubt != DOUBT_HELD || check_may_go_on(writer, ctx);
    if (recipient_finish(recipient, &error))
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
    if (writer->awaits_retry && writer->recipient)
        recipient_finish(writer->recipient, NULL);
    recipient_free(writer->recipient);
    shell_script_clear(&writer->script);
    ledger_clear(&writer->ledger);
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
    .settle = settle,
    .revise = revise_position,
};
