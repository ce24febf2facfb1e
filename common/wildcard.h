/* wildcard.h: globs over the file system. A backslash makes the next character stand for itself. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define WILDCARDS "*?["

/* Appends text that is to match only itself. */
void wildcard_append_literal(GString *pattern, const char *text, size_t size);

/* Adds the paths that match, in the order of their bytes, and never "." or "..". A folder that cannot be listed may
 * hold matches, so that fails with batch.io, after all others have been added. */
bool wildcard_expand(const char *pattern, GPtrArray *paths, GError **error);

/* Whether the path would be among them, if it existed. */
bool wildcard_matches(const char *pattern, const char *path);
