/* utf8.h: checks UTF-8 many times faster than GLib does, and takes NUL for a character. */
#pragma once
#include <stddef.h>

/* The index of the first byte that cannot follow those before it, or `size`. A character that is cut off shows only in
 * the byte after it. */
size_t utf8_valid_size(const char *text, size_t size);
