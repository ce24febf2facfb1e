/* key_schema.h: the schema for keys that a file chose, such as those of a JSON object. */
#pragma once
#include "common/value_type.h"

/* Schemas are never freed, and some files have data for keys. So a process spends only this much on them. */
#define MAX_KEY_SCHEMAS_SIZE ((size_t)16 << 20)

/* `pairs` is key, value, key, value... NULL if a key is repeated or holds a NUL, or if there is no room for one more.
 */
const BatchSchema *key_schema(const BatchValue *pairs, size_t count);

/* A key that the pairs have twice, or NULL. */
const BatchValue *key_repeated(const BatchValue *pairs, size_t count);
