/* logWriter: each item as a line of the job's log. */
#include <stdio.h>

#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

static void *create(BatchContext *ctx)
{
    return g_string_new(NULL);
}

static void destroy(void *lines)
{
    g_string_free(lines, true);
}

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    GString *lines = g_string_truncate(self, 0);
    for (size_t i = 0; i < count; i++) {
        value_append_text(lines, &items[i].value);
        g_string_append_c(lines, '\n');
    }
    /* It leads to the log as batch_log() does, with nothing to format. */
    (void)fwrite(lines->str, 1, lines->len, stderr);
    return true;
}

const BatchArtifact log_writer = {
    .size = sizeof(BatchArtifact),
    .name = "logWriter",
    .properties = log_writer_properties,
    .create = create,
    .destroy = destroy,
    .writer = &(const BatchWriter){.write = write_items},
};
