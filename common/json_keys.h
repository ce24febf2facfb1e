/* json_keys.h: the names of a schema as JSON spells them, which is worked out once for all its records. */
#pragma once
#include "common/value_type.h"
#include "common/window.h"

/* A name in quotes, and the colon. */
typedef struct {
    char text[WINDOW_SIZE];
    size_t size;
} JsonKey;

/* One for each name, never freed. NULL if there is no name, or one is too long or needs an escape. */
const JsonKey *json_keys_of(const BatchSchema *schema);

/* The bytes of a string that JSON cannot hold as they are. */
static inline uint32_t window_json_escapes(Window window)
{
    return window_between(window, 0, ' ' - 1) | window_between(window, '"', '"') | window_between(window, '\\', '\\');
}
