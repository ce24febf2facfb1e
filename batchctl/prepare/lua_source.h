/* lua_source.h: what can be told from a Lua script without running it. */
#pragma once
#include "jsl/faults.h"

typedef struct {
    const char *file; /* as messages name it */
    int first_line;
    const char *text; /* a NUL follows it */
    size_t size;
} LuaSource;

/* The modules that it requires, as paths without ".lua". Where a name is computed, the path is what is known of its
 * start, and "*". */
char **lua_source_requires(const LuaSource *source);

void lua_source_check_syntax(const LuaSource *source, JslFaults *faults);
