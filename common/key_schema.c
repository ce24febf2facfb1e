#include "common/key_schema.h"

#include <glib.h>
#include <string.h>

enum { RECENT_SHAPES = 64, SHAPE_COST = 256, KEY_COST = 48 };

typedef struct {
    const BatchSchema *schema;
    uint32_t lengths[];
} Shape;

static int compare_keys(const void *left, const void *right)
{
    const BatchValue *a = *(const void *const *)left, *b = *(const void *const *)right;
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : memcmp(a->as.text, b->as.text, a->length);
}

/* Sorts, since the sender chooses the keys, and could make their hashes collide. */
const BatchValue *key_repeated(const BatchValue *pairs, size_t count)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_sized_new((guint)count);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(keys, (void *)&pairs[2 * i]);
    g_ptr_array_sort(keys, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&keys->pdata[i - 1], &keys->pdata[i]) == 0)
            return keys->pdata[i];
    return NULL;
}

static Shape *shape_new(const BatchValue *pairs, size_t count, const char *joined)
{
    Shape *shape = g_malloc(sizeof *shape + count * sizeof *shape->lengths);
    g_autofree const char **names = g_new(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = joined;
        shape->lengths[i] = pairs[2 * i].length;
        joined += shape->lengths[i] + 1;
    }
    shape->schema = batch_schema(names, count);
    return shape;
}

static const Shape *find_or_make(const BatchValue *pairs, size_t count)
{
    static GHashTable *shapes;
    static size_t spent;
    if (!shapes)
        shapes = g_hash_table_new((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal);

    g_autoptr(GString) joined = g_string_sized_new(128);
    for (const BatchValue *key = pairs; key < pairs + 2 * count; key += 2) {
        if (memchr(key->as.text, '\0', key->length))
            return NULL;
        g_string_append_c(g_string_append_len(joined, key->as.text, key->length), '\0');
    }
    Shape *shape = g_hash_table_lookup(shapes, joined);
    size_t cost = SHAPE_COST + KEY_COST * count + 2 * joined->len;
    if (shape || spent + cost > MAX_KEY_SCHEMAS_SIZE || key_repeated(pairs, count))
        return shape;
    spent += cost;
    shape = shape_new(pairs, count, joined->str);
    g_hash_table_insert(shapes, g_steal_pointer(&joined), shape);
    return shape;
}

static bool has_keys(const Shape *shape, const BatchValue *pairs, size_t count)
{
    if (!shape || shape->schema->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (pairs[2 * i].length != shape->lengths[i] ||
            memcmp(pairs[2 * i].as.text, shape->schema->names[i], shape->lengths[i]) != 0)
            return false;
    return true;
}

const BatchSchema *key_schema(const BatchValue *pairs, size_t count)
{
    static const Shape *recent[RECENT_SHAPES];
    size_t slot = 0;
    for (const BatchValue *key = pairs; key < pairs + 2 * count; key += 2)
        slot = slot * 5 + key->length + (key->length ? (unsigned char)key->as.text[0] : 0);
    const Shape **shape = &recent[slot % RECENT_SHAPES];
    if (G_UNLIKELY(!has_keys(*shape, pairs, count)))
        *shape = find_or_make(pairs, count);
    return *shape ? (*shape)->schema : NULL;
}
