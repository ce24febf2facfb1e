/* pattern.h: a batchlet's path as a glob. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* Only what the job's author wrote can be a wildcard. NULL if there is none, or if something has that very name. */
char *pattern_of(BatchContext *ctx, const char *property);

/* Adds the matches in name order. A glob in the root is refused, in the words "refusing to VERB". */
bool pattern_add_matches(const char *pattern, const char *verb, GPtrArray *paths, GError **error);

/* The same, but it is an error if there is none. */
bool pattern_require_matches(const char *pattern, const char *verb, GPtrArray *paths, GError **error);

/* The end of a match, from the first name that has a wildcard on. No two matches have the same. */
const char *pattern_relative(const char *pattern, const char *match);
