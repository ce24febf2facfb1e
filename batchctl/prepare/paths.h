/* paths.h: naming and reading the files that a launch is made from. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/path.h"

/* What follows the folder in a path that lies within it; else the whole path. */
const char *path_within(const char *path, const char *folder);

/* As a message names it: relative, if it lies in the current directory. */
char *path_shown(const char *path);

/* Whether a path is relative and has no "..". */
bool path_stays_inside(const char *path);

/* Pipes can be read too. A NUL follows the bytes. Fails with batch.config, in words that leave the naming of the file
 * to the caller. */
GBytes *path_read(const char *path, size_t limit, GError **error);
