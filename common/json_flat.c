#include "common/json_flat.h"

#include <stdio.h>

#include "common/decimal.h"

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

const JsonKey *json_flat_keys(const BatchSchema *schema)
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

/* Each of these returns the end of what it has read, or NULL. `end` is at the closing brace, which stops every scan. */

static inline const char *read_key(const char *at, const char *end, const JsonKey *key)
{
    if ((size_t)(end - at) <= key->size)
        return NULL;
    Window found = window_load(at, key->size), wanted = window_load(key->text, WINDOW_SIZE);
    return window_mask(found, found.first != wanted.first, found.second != wanted.second) ? NULL : at + key->size;
}

static inline const char *read_string(const char *start, const char *end, BatchValue *value)
{
    for (const char *at = start; at < end; at += WINDOW_SIZE) {
        uint32_t stops = window_json_escapes(window_load(at, (size_t)(end - at)));
        if (stops) {
            at += __builtin_ctz(stops);
            *value = batch_text(start, (size_t)(at - start));
            return *at == '"' ? at + 1 : NULL;
        }
    }
    return NULL;
}

static inline const char *after_digits(const char *at)
{
    while (*at >= '0' && *at <= '9')
        at++;
    return at;
}

static inline const char *read_number(const char *start, bool spells, BatchValue *value)
{
    const char *first = start + (*start == '-'), *at = after_digits(first);
    if (at == first || (*first == '0' && at > first + 1))
        return NULL;
    if (*at == '.' && (at = after_digits(at + 1))[-1] == '.')
        return NULL;
    BatchBytes text = {start, (size_t)(at - start)};
    if (!spells)
        return decimal_read_short(text, false, value) ? at : NULL;
    *value = batch_bytes(text.data, text.size);
    return at;
}

static inline const char *read_word(const char *at, const char *end, const char *word, BatchValue meaning,
                                    BatchValue *value)
{
    size_t size = strlen(word);
    *value = meaning;
    return (size_t)(end - at) >= size && memcmp(at, word, size) == 0 ? at + size : NULL;
}

static inline const char *read_scalar(const char *at, const char *end, bool spells_numbers, BatchValue *value)
{
    if (*at == '"')
        return read_string(at + 1, end, value);
    if (*at <= '9')
        return read_number(at, spells_numbers, value);
    if (*at == 'n')
        return read_word(at, end, "null", (BatchValue){0}, value);
    return *at == 't' ? read_word(at, end, "true", batch_bool(true), value)
                      : read_word(at, end, "false", batch_bool(false), value);
}

bool json_flat_read(BatchBytes text, const JsonKey *keys, size_t count, bool spells_numbers, BatchValue *values)
{
    const char *at = text.data, *end = at + text.size - 1;
    if (*end != '}')
        return false;
    for (size_t i = 0; i < count; i++) {
        if (*at++ != (i ? ',' : '{') || !(at = read_key(at + (*at == ' '), end, &keys[i])) ||
            !(at = read_scalar(at + (*at == ' '), end, spells_numbers, &values[i])))
            return false;
    }
    return at == end;
}
