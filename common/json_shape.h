/* json_shape.h: the schema for the keys of a JSON object. */
#pragma once
#include "common/value_type.h"

/* Schemas are never freed, and some files have data for keys. So a process spends only this much on them. */
#define MAX_JSON_SHAPES_SIZE ((size_t)4 << 20)

/* `pairs` is key, value, key, value... NULL if a key is repeated or holds a NUL, or if there is no room for one more.
 */
const BatchSchema *json_shape(const BatchValue *pairs, size_t count);

/* A key that the pairs have twice, or NULL. */
const BatchValue *json_repeated_key(const BatchValue *pairs, size_t count);
