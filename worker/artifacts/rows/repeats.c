#include "worker/artifacts/rows/repeats.h"

#include "common/hash.h"
#include "common/json.h"

enum { GROUPS_WATCHED = 2000 };

static void warn(BatchContext *ctx, const BatchItem *first)
{
    g_autofree char *place =
        first->file ? g_strdup_printf("%s:%" G_GUINT64_FORMAT ": ", first->file, (uint64_t)first->line) : g_strdup("");
    batch_log(ctx,
              "warning: %sa key of \"group-by\" comes again, and begins another group; for one group each, sort the "
              "input by it%s",
              place, batch_property(ctx, "query") ? " with ORDER BY" : "");
}

void repeats_note(Repeats *repeats, BatchContext *ctx, Picks *picks, const BatchItem *first)
{
    if (repeats->settled)
        return;
    if (!repeats->hashes) {
        repeats->hashes = g_hash_table_new(NULL, NULL);
        repeats->key = g_string_new(NULL);
    }
    GString *key = g_string_truncate(repeats->key, 0);
    for (size_t i = 0; i < picks->columns.count; i++) {
        if (!json_append(key, picks_get(picks, i, &first->value), false))
            return;
        g_string_append_c(key, ',');
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the set holds the hashes themselves.
    bool is_new = g_hash_table_add(repeats->hashes, GSIZE_TO_POINTER(hash_bytes(key->str, key->len)));
    if (!is_new)
        warn(ctx, first);
    repeats->settled = !is_new || g_hash_table_size(repeats->hashes) == GROUPS_WATCHED;
}

void repeats_forget(Repeats *repeats)
{
    if (repeats->hashes)
        g_hash_table_remove_all(repeats->hashes);
}

void repeats_clear(Repeats *repeats)
{
    if (!repeats->hashes)
        return;
    g_hash_table_unref(repeats->hashes);
    g_string_free(repeats->key, true);
}
