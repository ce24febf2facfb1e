/* lineWriter: each item as a line of text. */
#include "common/text.h"
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/encoding.h"
#include "worker/artifacts/file/output.h"

typedef struct {
    const char *line_end;
    bool multi_line;
} LineFormat;

static void end_line(const LineFormat *format, GString *text)
{
    for (const char *at = format->line_end; *at; at++)
        g_string_append_c(text, *at);
}

static bool has_line_end(const LineFormat *format, const char *text, size_t size)
{
    return memchr(text, '\n', size) || memchr(text, '\r', size) ||
           (*format->line_end == *NEXT_LINE && memmem(text, size, NEXT_LINE, strlen(NEXT_LINE)));
}

/* Gives each line from `start` on the file's own line end. */
static void convert_line_ends(const LineFormat *format, GString *text, size_t start)
{
    g_autoptr(GString) item = g_string_new_len(text->str + start, (gssize)(text->len - start));
    g_string_truncate(text, start);
    for (const char *at = item->str; at < item->str + item->len; at++) {
        if (*at == '\r' && at[1] == '\n')
            continue;
        if (*at == '\r' || *at == '\n')
            end_line(format, text);
        else
            g_string_append_c(text, *at);
    }
}

static bool append_line(void *self, const BatchSchema *fields, const BatchValue *item, GString *text, GError **error)
{
    const LineFormat *format = self;
    size_t start = text->len;
    value_append_text(text, item);
    const char *line = text->str + start;
    size_t size = text->len - start;
    if (!text_is_ascii(line, size) && !text_is_utf8(line, size))
        return fail(error, "batch.data.value", "the text is not UTF-8");
    if (has_line_end(format, line, size)) {
        if (!format->multi_line)
            return fail(error, "batch.data.value",
                        "the text holds a line end, and would be read as several items\nhint: If an item may take "
                        "several lines, set the property \"multi-line\" to true.");
        convert_line_ends(format, text, start);
    }
    end_line(format, text);
    return true;
}

static void *create(BatchContext *ctx)
{
    const char *line_end = output_line_end(ctx);
    if (!line_end)
        return NULL;
    LineFormat *format = g_new(LineFormat, 1);
    *format = (LineFormat){line_end, batch_property_bool(ctx, "multi-line")};
    return staged_output_new(
        ctx, &(OutputFormat){.self = format, .free = g_free, .record = append_line, .line_end = line_end});
}

const BatchArtifact line_writer = {
    .size = sizeof(BatchArtifact),
    .name = "lineWriter",
    .properties = line_writer_properties,
    .create = create,
    .destroy = staged_output_free,
    .writer = &staged_output_writer,
    .staged = &staged_output_staging,
};
