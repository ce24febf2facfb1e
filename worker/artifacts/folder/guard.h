/* guard.h: what a job may not take away. Nothing here changes any file. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The path less any trailing "/" and "/.", which would make a link stand for its target. */
char *guard_trim(const char *path);

/* Refuses an empty path, the root, and whatever holds the folder `launched`. `verb` is for the message. */
bool guard_check(const char *trimmed, const char *launched, const char *verb, GError **error);

/* Refuses a path that leads through a link. */
bool guard_check_links(const char *trimmed, GError **error);
