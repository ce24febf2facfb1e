/* json_flat.h: most JSON items are flat records with the same keys as the one before. Their keys need spelling only
 * once, and reading one is mostly comparing. */
#pragma once
#include "common/value_type.h"
#include "common/window.h"

/* A name in quotes, and the colon. */
typedef struct {
    char text[WINDOW_SIZE];
    size_t size;
} JsonKey;

/* One for each name, never freed. NULL if there is no name, or one is too long or needs an escape. */
const JsonKey *json_flat_keys(const BatchSchema *schema);

/* The bytes of a string that JSON cannot hold as they are. */
static inline uint32_t window_json_escapes(Window window)
{
    return window_between(window, 0, ' ' - 1) | window_between(window, '"', '"') | window_between(window, '\\', '\\');
}

/* Reads an object that has just these keys, with no nesting, escape, exponent or long number, and no white space but
 * one space after a comma or colon. Any other text gives false, and is for the parser to judge. The text is UTF-8, and
 * not empty. */
bool json_flat_read(BatchBytes text, const JsonKey *keys, size_t count, bool spells_numbers, BatchValue *values);
