/* logWriter: each item as a line of the job's log. */
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        size_t start = lines->len;
        value_append_text(lines, &items[i].value);
        g_string_truncate(lines, start + strlen(lines->str + start)); /* a NUL would end all the lines */
        g_string_append_c(lines, '\n');
    }
    if (count)
        batch_log(ctx, "%s", g_string_truncate(lines, lines->len - 1)->str);
    return true;
}

const BatchArtifact log_writer = {
    .size = sizeof(BatchArtifact),
    .name = "logWriter",
    .properties = log_writer_properties,
    .writer = &(const BatchWriter){.write = write_items},
};
