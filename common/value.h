/* value.h: making, copying and packing values. */
#pragma once
#include <glib.h>
#include <protobuf-c/protobuf-c.h>

#include "common/arena.h"
#include "common/value_type.h"

static inline bool value_is_container(const BatchValue *value)
{
    return value->type >= BATCH_LIST;
}

/* Lends the string. NULL gives null. */
BatchValue value_of_string(const char *string);

/* The members are null. */
BatchValue value_list(Arena *arena, size_t count);

/* An empty map with room for that many calls of value_map_add(), which lends the name. */
BatchValue value_map(Arena *arena, size_t room);
void value_map_add(BatchValue *map, const char *name, BatchValue value);

/* The one copy of that name, which is never freed. Equal addresses mean equal names. */
const char *name_intern(const char *name);

/* As a message names it: "text", "a decimal"... */
const char *value_type_name(BatchType type);

/* Integers and decimals are compared as numbers. */
bool value_equal(const BatchValue *left, const BatchValue *right);

BatchValue value_copy(Arena *arena, const BatchValue *value);

/* The bytes are in the arena. Null packs to nothing. */
ProtobufCBinaryData value_pack(Arena *arena, const BatchValue *value);
bool value_unpack(Arena *arena, ProtobufCBinaryData packed, BatchValue *value, GError **error);
