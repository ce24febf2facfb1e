/* artifacts.h: the built-in artifacts and their properties, as a value. */
#pragma once
#include "common/value.h"

/* The built-in of that name, or with NULL a list of all. */
bool artifacts_view(Arena *arena, const char *ref, BatchValue *view, GError **error);
