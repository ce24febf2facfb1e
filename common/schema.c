/* Interned lists of field names. */
#include <glib.h>
#include <string.h>

#include "common/value.h"

/* Not g_intern_string(), which leaks its whole table each time that it grows. */
const char *name_intern(const char *name)
{
    static GStringChunk *names;
    if (!names)
        names = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(names, name);
}

/* Names are interned first, so their addresses stand for them. */
static guint hash_schema(const void *key)
{
    const BatchSchema *schema = key;
    guint hash = schema->count;
    for (size_t i = 0; i < schema->count; i++)
        hash = hash * 31 + g_direct_hash(schema->names[i]);
    return hash;
}

static gboolean same_schema(const void *left, const void *right)
{
    const BatchSchema *a = left, *b = right;
    return a->count == b->count && memcmp(a->names, b->names, a->count * sizeof *a->names) == 0;
}

const BatchSchema *batch_schema(const char *const *names, size_t count)
{
    static GHashTable *schemas;
    if (!schemas)
        schemas = g_hash_table_new(hash_schema, same_schema);

    g_autofree const char **interned = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        interned[i] = name_intern(names[i]);
    BatchSchema wanted = {.count = (uint32_t)count, .id = g_hash_table_size(schemas) + 1, .names = interned};
    BatchSchema *schema = g_hash_table_lookup(schemas, &wanted);
    if (!schema) {
        schema = g_memdup2(&wanted, sizeof wanted);
        schema->names = g_steal_pointer(&interned);
        g_hash_table_add(schemas, schema);
    }
    return schema;
}

const BatchSchema *batch_schema_with(const BatchSchema *schema, const char *name)
{
    g_autofree const char **names = g_memdup2(schema->names, (schema->count + 1) * sizeof *names);
    names[schema->count] = name;
    return batch_schema(names, schema->count + 1);
}

int batch_schema_find(const BatchSchema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->names[i], name))
            return (int)i;
    return -1;
}
