/* lineReader: each line is an item, as text. */
#include "worker/artifacts/file/reader.h"

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

typedef struct {
    uint64_t skip_lines;
    bool keep_blank_lines;
} LineFormat;

static bool read_top(void *self, Input *input, FileTop *top, GError **error)
{
    const LineFormat *format = self;
    top->fields = batch_schema(NULL, 0);
    return input_pass_lines(input, format->skip_lines, error);
}

static BatchRead read_line(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error)
{
    const LineFormat *format = self;
    BatchRead result = (format->keep_blank_lines ? input_next_line : input_next_filled_line)(input, item, error);
    item->value = batch_text(item->raw.data, item->raw.size);
    return result;
}

static void *create(BatchContext *ctx)
{
    LineFormat *format = g_new(LineFormat, 1);
    *format = (LineFormat){batch_property_count(ctx, "skip-lines", 0), batch_property_bool(ctx, "keep-blank-lines")};
    return file_reader_new(ctx, &(FileFormat){.self = format, .free = g_free, .top = read_top, .read = read_line});
}

const BatchArtifact line_reader = {
    .size = sizeof(BatchArtifact),
    .name = "lineReader",
    .properties = line_reader_properties,
    .create = create,
    .destroy = file_reader_free,
    .reader = &file_reader,
};
