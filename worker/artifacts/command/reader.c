/* commandReader. It resumes by running the command again, and passing over what was read before. */
#include "common/hash.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/child.h"
#include "worker/artifacts/command/protocol.h"
#include "worker/artifacts/rows/rows.h"

/* A position is a list of these. */
enum { POSITION_LINES, POSITION_HASH, POSITION_LENGTH };

typedef struct {
    ShellScript script;
    JsonParser *parser;
    Child *child; /* started by the first read, so that a rollback for a stop does not run the command again */
    BatchValue position[POSITION_LENGTH];

    int64_t lines; /* consumed, and in the hash */
    Hasher hasher;
    BatchBytes last; /* the line given last, which counts as consumed unless it is taken back; else NULL */
    bool taken_back;
} Reader;

static void consume_last(Reader *reader)
{
    if (!reader->last.data || reader->taken_back)
        return;
    hasher_add(&reader->hasher, reader->last.data, reader->last.size);
    hasher_add(&reader->hasher, "\n", 1);
    reader->lines++;
    reader->last.data = NULL;
}

static void note_position(Reader *reader)
{
    consume_last(reader);
    reader->position[POSITION_LINES] = batch_int(reader->lines);
    reader->position[POSITION_HASH] = batch_int((int64_t)hasher_digest(&reader->hasher));
}

/* Leaves `last` NULL at the end. */
static bool advance(Reader *reader, GError **error)
{
    consume_last(reader);
    if (reader->taken_back) {
        reader->taken_back = false;
        return true;
    }
    for (BatchBytes line; !reader->last.data;) {
        if (child_next_line(reader->child, &line))
            reader->last = line;
        else if (child_has_ended(reader->child))
            return child_check_exit(reader->child, error);
        else if (!child_wait(reader->child, error))
            return false;
    }
    return true;
}

static bool start(Reader *reader, BatchContext *ctx, GError **error)
{
    int64_t wanted = reader->position[POSITION_LINES].as.integer;
    reader->child = child_start(ctx, &reader->script, CHILD_HEARD, error);
    if (!reader->child)
        return false;
    reader->lines = 0;
    hasher_reset(&reader->hasher);
    for (int64_t i = 0; i < wanted && reader->lines == i; i++) {
        if (!advance(reader, error))
            return false;
        consume_last(reader);
    }
    return !wanted || (int64_t)hasher_digest(&reader->hasher) == reader->position[POSITION_HASH].as.integer ||
           fail(error, "batch.command",
                "the command no longer prints the %" G_GINT64_FORMAT " lines that this step has already read\n"
                "hint: To be resumed, it must print the same items in the same order. Make it do so; or remove what "
                "was written, and launch with --new.",
                wanted);
}

static bool open_reader(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    Reader *reader = self;
    bool resumes = position->type != BATCH_NULL;
    if (resumes && (position->type != BATCH_LIST || position->length != POSITION_LENGTH))
        return batch_fail(ctx, "batch.config", "the step's checkpoint was made by another reader than commandReader");
    for (size_t i = 0; i < POSITION_LENGTH; i++)
        reader->position[i] = batch_int(resumes ? position->as.many.values[i].as.integer : 0);
    return true;
}

static BatchRead read_item(void *self, BatchContext *ctx, BatchItem *item)
{
    Reader *reader = self;
    g_autoptr(GError) error = NULL;
    bool read = reader->child || start(reader, ctx, &error);
    while (read && (read = advance(reader, &error)) && reader->last.data && protocol_is_blank(reader->last))
        continue;
    if (!read) {
        /* It is started anew if the read is tried again, and so must know how far it came. */
        if (reader->child && reader->lines > reader->position[POSITION_LINES].as.integer)
            note_position(reader);
        g_clear_pointer(&reader->child, child_free);
        builtin_fail(ctx, error);
        return BATCH_READ_FAILED;
    }
    if (!reader->last.data)
        return BATCH_READ_END;

    item->file = "the command's output";
    item->line = reader->lines + 1;
    item->raw = reader->last;
    if (!protocol_read(reader->parser, ctx, &item->raw, &item->value, &error))
        batch_fail(ctx, error_class(error),
                   "%s\nhint: Each line that the command prints must be one whole JSON value. For another format, have "
                   "commandBatchlet save it, and read the file in the next step.",
                   error->message);
    else if (item->value.type == BATCH_NULL)
        batch_fail(ctx, "batch.data.parse", "null is not an item");
    else if (protocol_check(ctx, &item->value))
        return BATCH_READ_ITEM;
    return BATCH_READ_BAD;
}

static void unread(void *self)
{
    Reader *reader = self;
    reader->taken_back = true;
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Reader *reader = self;
    if (reader->child)
        note_position(reader);
    *position = (BatchValue){.type = BATCH_LIST, .length = POSITION_LENGTH, .as.many.values = reader->position};
    return true;
}

static bool close_reader(void *self, BatchContext *ctx)
{
    Reader *reader = self;
    g_clear_pointer(&reader->child, child_free);
    reader->last.data = NULL;
    reader->taken_back = false;
    return true;
}

static void reader_free(void *self)
{
    Reader *reader = self;
    child_free(reader->child);
    shell_script_clear(&reader->script);
    json_parser_free(reader->parser);
    hasher_clear(&reader->hasher);
    g_free(reader);
}

static void *create(BatchContext *ctx)
{
    static const RowSource source = {.open = open_reader,
                                     .read = read_item,
                                     .position = give_position,
                                     .close = close_reader,
                                     .free = reader_free,
                                     .unread = unread};
    Reader *reader = g_new0(Reader, 1);
    reader->parser = protocol_parser_new(ctx);
    if (!command_load(ctx, &reader->script))
        g_clear_pointer(&reader, reader_free);
    /* Not its text: that may hold a password, and may be mended before a restart, since the hash guards the items. */
    batch_declare(ctx, BATCH_SOURCE, "command", "its output");
    return rows_new(ctx, &source, reader);
}

const BatchArtifact command_reader = {
    .size = sizeof(BatchArtifact),
    .name = "commandReader",
    .properties = command_reader_properties,
    .create = create,
    .destroy = rows_free,
    .reader = &rows_reader,
};
