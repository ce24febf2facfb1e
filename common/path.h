/* path.h: one spelling for a file, so that no other can pass for a different one. */
#pragma once

/* Absolute, with links followed as far as they exist. A relative `path` starts at
 * `directory`, or at the current one if that is NULL. */
char *path_resolve(const char *path, const char *directory);
