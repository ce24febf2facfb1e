/* view.h: an operator message as a value, for --json and for scripts alike. */
#pragma once
#include "common/message.h"
#include "common/value.h"

/* A map that lends the message's strings. Names are in camel case, enums are their names, fields called *_time are
 * ISO 8601 text or null, a negative index or an absent field is null, a list of Pairs is a map, and a Fault has
 * `class`, and its place only where there is one. NULL gives null. */
BatchValue view_of_message(Arena *arena, const void *message);

/* The same, of one field, by the name that it has in the .proto file. */
BatchValue view_of_member(Arena *arena, const void *message, const char *name);
