#include "worker/artifacts/file/named_path.h"

#include <string.h>

#include "common/value.h"

typedef struct {
    Column column;
    GHashTable *indexes; /* by schema */
} Hop;

struct NamedPath {
    size_t count;
    Hop hops[];
};

NamedPath *named_path_new(const char *name)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "./", -1);
    size_t count = g_strv_length(parts);
    if ((count == 1 && *name != '@') || g_strv_contains((const char *const *)parts, ""))
        return NULL;
    NamedPath *path = g_malloc(sizeof *path + count * sizeof(Hop));
    path->count = count;
    for (size_t i = 0; i < count; i++)
        path->hops[i] = (Hop){{.name = name_intern(parts[i] + (*parts[i] == '@'))}, g_hash_table_new(NULL, NULL)};
    return path;
}

void named_path_free(NamedPath *path)
{
    for (size_t i = 0; path && i < path->count; i++)
        g_hash_table_unref(path->hops[i].indexes);
    g_free(path);
}

static size_t index_in(Hop *hop, const BatchSchema *schema)
{
    void *known;
    if (g_hash_table_lookup_extended(hop->indexes, schema, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    size_t index;
    const Column *doubtful;
    columns_match(&(Columns){.items = &hop->column, .count = 1}, schema->names, schema->count, &index, &doubtful);
    index = doubtful ? COLUMN_UNMATCHED : index;
    g_hash_table_insert(hop->indexes, (void *)schema, GSIZE_TO_POINTER(index));
    return index;
}

static const BatchValue *take_hop(Hop *hop, const BatchValue *value)
{
    if (value->type != BATCH_RECORD)
        return batch_lookup(value, hop->column.name);
    size_t index = index_in(hop, value->as.many.schema);
    return index == COLUMN_UNMATCHED ? NULL : &value->as.many.values[index];
}

const BatchValue *named_path_follow(NamedPath *path, const BatchValue *record, bool *forked)
{
    const BatchValue *value = record;
    *forked = false;
    for (size_t i = 0; i < path->count && value && value->type != BATCH_NULL && !*forked; i++)
        if (!(*forked = value->type == BATCH_LIST))
            value = take_hop(&path->hops[i], value);
    return value;
}
