#include "worker/artifacts/command/protocol.h"

#include <string.h>

#include "common/error.h"
#include "common/text.h"

bool protocol_append(GString *out, const BatchValue *item, GError **error)
{
    size_t start = out->len;
    if (json_append(out, item, false)) {
        g_string_append_c(out, '\n');
        return true;
    }
    g_string_truncate(out, start);
    return fail(error, "batch.data.value", "the item has bytes that are not UTF-8, which JSON cannot hold");
}

static BatchValue *record_in_chunk(void *ctx, const BatchSchema *schema, BatchValue *record)
{
    return batch_record(ctx, schema, record);
}

static void *alloc_in_chunk(void *ctx, size_t size)
{
    return batch_alloc(ctx, size);
}

JsonParser *protocol_parser_new(BatchContext *ctx)
{
    return json_parser_new(&(JsonOptions){.alloc = alloc_in_chunk, .make_record = record_in_chunk, .owner = ctx});
}

bool protocol_is_blank(BatchBytes line)
{
    while (line.size && g_ascii_isspace(line.data[line.size - 1]))
        line.size--;
    return line.size == 0;
}

bool protocol_read(JsonParser *parser, BatchContext *ctx, BatchBytes *line, BatchValue *value, GError **error)
{
    size_t skipped = text_bom_size(line->data, line->size);
    line->size -= skipped;
    line->data = memcpy(batch_alloc(ctx, line->size), line->data + skipped, line->size);
    return json_parser_read(parser, *line, value, error);
}

/* The name is compared only where it could match, since this is asked of every item. */
static const BatchValue *find_error(const BatchValue *value)
{
    for (uint32_t i = 0; value->type == BATCH_RECORD && i < value->length; i++)
        if (*value->as.many.schema->names[i] == '$')
            return batch_lookup(value, "$error");
    return value->type == BATCH_MAP ? batch_lookup(value, "$error") : NULL;
}

bool protocol_check(BatchContext *ctx, const BatchValue *value)
{
    const BatchValue *report = find_error(value);
    if (!report || report->type == BATCH_NULL)
        return true;
    const BatchValue *named = batch_lookup(report, "class"), *said = batch_lookup(report, "message");
    bool has_class = named && named->type == BATCH_TEXT && named->length;
    g_autofree char *error_class = has_class ? g_strndup(named->as.text, named->length) : g_strdup("batch.command");
    BatchBytes message = batch_format(ctx, said ? said : report);
    return batch_fail(ctx, error_class, "%.*s", (int)message.size, message.data);
}
