#include "common/json_keys.h"

#include <stdio.h>

static JsonKey *spell_keys(const BatchSchema *schema)
{
    g_autofree JsonKey *keys = g_new0(JsonKey, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->names[i];
        keys[i].size = (size_t)snprintf(keys[i].text, sizeof keys[i].text, "\"%s\":", name);
        if (keys[i].size >= sizeof keys[i].text || window_json_escapes(window_load(name, strlen(name))) ||
            !g_utf8_validate(name, -1, NULL))
            return NULL;
    }
    return g_steal_pointer(&keys);
}

static const JsonKey *find_or_spell(const BatchSchema *schema)
{
    static GMutex lock;
    static GHashTable *spelled;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!spelled)
        spelled = g_hash_table_new(NULL, NULL);
    void *keys = NULL;
    if (!g_hash_table_lookup_extended(spelled, schema, NULL, &keys)) {
        keys = spell_keys(schema);
        g_hash_table_insert(spelled, (void *)schema, keys);
    }
    return keys;
}

const JsonKey *json_keys_of(const BatchSchema *schema)
{
    enum { RECENT = 16 };
    static _Thread_local struct Recent {
        const BatchSchema *schema;
        const JsonKey *keys;
    } recent[RECENT];
    struct Recent *slot = &recent[schema->id % RECENT];
    if (G_UNLIKELY(slot->schema != schema))
        *slot = (struct Recent){schema, find_or_spell(schema)};
    return slot->keys;
}
