#include "worker/artifacts/file/reader.h"

#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/input_split.h"

enum { PROGRESS_SPACING = 4096 };

typedef struct {
    FileFormat format;
    Input input;
    FileTop top;
    const char *name;
    Arena shares;
    InputSaved position;
    uint64_t progress_due; /* at this size consumed */
} FileReader;

/* Raises the error, and frees it. */
static bool raise_error(BatchContext *ctx, GError *error)
{
    builtin_fail(ctx, error);
    g_error_free(error);
    return false;
}

void file_reader_free(void *self)
{
    FileReader *reader = self;
    reader->format.free(reader->format.self);
    input_clear(&reader->input);
    arena_clear(&reader->shares);
    g_free(reader->top.remark);
    g_free(reader);
}

void *file_reader_new(BatchContext *ctx, const FileFormat *format)
{
    FileReader *reader = g_new0(FileReader, 1);
    reader->format = *format;
    reader->name = batch_property(ctx, "file");
    reader->input.reading = (InputReading){.encoding = batch_property(ctx, "encoding"),
                                           .stored_bytes = format->stored_bytes,
                                           .record_length = format->record_length};
    GError *error = NULL;
    if (reader->input.reading.encoding && !input_encoding_check(reader->input.reading.encoding, &error)) {
        file_reader_free(reader);
        raise_error(ctx, error);
        return NULL;
    }
    g_autofree char *path = path_resolve(reader->name, NULL);
    g_autofree char *columns = format->columns ? columns_describe(format->columns) : NULL;
    batch_declare(ctx, BATCH_SOURCE, "file", path);
    batch_declare(ctx, BATCH_SOURCE, "columns", columns);
    return reader;
}

static bool read_top(FileReader *reader, GError **error)
{
    const FileFormat *format = &reader->format;
    g_free(reader->top.remark);
    reader->top = (FileTop){0};
    if (!input_open(&reader->input, reader->name, error) ||
        (format->top && !format->top(format->self, &reader->input, &reader->top, error)))
        return false;
    reader->input.lined = !reader->top.document && !format->record_length;
    return true;
}

static bool reader_open(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    FileReader *reader = self;
    GError *error = NULL;
    if (!read_top(reader, &error) || !input_resume(&reader->input, reader->top.layout, range, position, &error))
        return raise_error(ctx, error);
    if (reader->format.start)
        reader->format.start(reader->format.self, &reader->input);
    reader->progress_due = 0;
    if (reader->top.remark && position->type == BATCH_NULL && batch_attempt(ctx)->partition == 0)
        batch_log(ctx, "%s: %s", reader->name, reader->top.remark);
    return true;
}

static void finish(const FileReader *reader, BatchContext *ctx)
{
    uint64_t count = reader->input.blank_rows;
    if (count)
        batch_log(ctx, "%s: passed over %" G_GUINT64_FORMAT " blank row%s", reader->name, count, count == 1 ? "" : "s");
    batch_progress(ctx, 1);
}

static BatchRead reader_read(void *self, BatchContext *ctx, BatchItem *item)
{
    FileReader *reader = self;
    GError *error = NULL;
    BatchRead result = reader->format.read(reader->format.self, &reader->input, ctx, item, &error);
    reader->input.lent = true;
    item->file = item->line ? reader->name : NULL;
    if (G_LIKELY(result == BATCH_READ_ITEM))
        return result;
    item->value = (BatchValue){0};
    if (result == BATCH_READ_END)
        finish(reader, ctx);
    else
        raise_error(ctx, error);
    return result;
}

static bool reader_position(void *self, BatchContext *ctx, BatchValue *saved)
{
    FileReader *reader = self;
    InputPosition position = input_position(&reader->input);
    *saved = input_position_save(&position, &reader->position);
    if (position.size >= reader->progress_due) {
        batch_progress(ctx, input_progress(&reader->input));
        reader->progress_due = position.size + MIN(position.size / 64, PROGRESS_SPACING);
    }
    return true;
}

static bool reader_split(void *self, BatchContext *ctx, BatchSplit *split)
{
    FileReader *reader = self;
    const FileFormat *format = &reader->format;
    GError *error = NULL;
    if (!read_top(reader, &error))
        return raise_error(ctx, error);
    InputFormat divider = {format->skip_to ? format->skip_to : input_skip_lines_to, format->self, reader->top.layout};
    return input_split(&reader->input, &divider, split, &reader->shares, &error) || raise_error(ctx, error);
}

/* There is no close: the file stays open until destroy, so that a rollback need not read it all again. */
const BatchReader file_reader = {
    .open = reader_open, .read = reader_read, .position = reader_position, .split = reader_split, .independent = true};
