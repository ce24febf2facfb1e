/* lineWriter: each item as a line of text. */
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/file/output_text.h"

static bool append_line(void *line_end, const BatchSchema *fields, const BatchValue *item, GString *text,
                        GError **error)
{
    size_t start = text->len;
    value_append_text(text, item);
    const char *line = text->str + start;
    if (!text_is_ascii(line, text->len - start) && !text_is_utf8(line, text->len - start))
        return fail(error, "batch.data.value", "the text is not UTF-8");
    for (const char *at = line_end; *at; at++)
        g_string_append_c(text, *at);
    return true;
}

static void *create(BatchContext *ctx)
{
    const char *line_end = output_line_end(ctx);
    if (!line_end)
        return NULL;
    return staged_output_new(ctx,
                             &(OutputFormat){.self = (void *)line_end, .record = append_line, .line_end = line_end});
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
