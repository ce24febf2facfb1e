#include "coordinator/persistent.h"

#include "common/value.h"

/* The index of the key's value in the map, or 0. */
static size_t find(Arena *arena, const BatchValue *map, const BatchValue *key)
{
    Binary wanted = value_pack(arena, key);
    for (size_t i = 0; i < map->length; i += 2) {
        const BatchValue *candidate = &map->as.many.values[i];
        bool text = key->type == BATCH_TEXT && candidate->type == BATCH_TEXT;
        if (text ? key->length == candidate->length && memcmp(key->as.text, candidate->as.text, key->length) == 0
                 : binary_equal(wanted, value_pack(arena, candidate)))
            return i + 1;
    }
    return 0;
}

static Binary packed_at(Arena *arena, const BatchValue *map, const BatchValue *key)
{
    size_t index = find(arena, map, key);
    return index ? value_pack(arena, &map->as.many.values[index]) : (Binary){0};
}

static bool unpack_map(Arena *arena, Binary packed, BatchValue *map)
{
    return value_unpack(arena, packed, map, NULL) && (map->type == BATCH_MAP || map->type == BATCH_NULL);
}

/* Adds the entries of `source` whose keys did change, or did not. */
static void add_entries(Arena *arena, BatchValue *merged, const BatchValue *source, const BatchValue *before,
                        const BatchValue *after, bool changed)
{
    for (size_t i = 0; i < source->length; i += 2) {
        const BatchValue *key = &source->as.many.values[i];
        if (changed != binary_equal(packed_at(arena, before, key), packed_at(arena, after, key))) {
            merged->as.many.values[merged->length++] = key[0];
            merged->as.many.values[merged->length++] = key[1];
        }
    }
}

bool persistent_merge(Binary *shared, Binary before, Binary after)
{
    if (binary_equal(before, after))
        return false;
    g_auto(Arena) arena = {0};
    BatchValue theirs, old, ours;
    if (!binary_equal(*shared, before) && unpack_map(&arena, *shared, &theirs) && unpack_map(&arena, before, &old) &&
        unpack_map(&arena, after, &ours)) {
        BatchValue merged = value_map(&arena, (theirs.length + ours.length) / 2);
        add_entries(&arena, &merged, &theirs, &old, &ours, false);
        add_entries(&arena, &merged, &ours, &old, &ours, true);
        after = value_pack(&arena, &merged);
    }
    set_binary(shared, after.data, after.len);
    return true;
}
