/* recursion.h: LuaJIT limits its own stack but not C's, which some of its functions use when they call a script's. */
#pragma once
#include <lua.h>

/* Makes those functions call the one on top of the stack, which must raise an error, when C's stack is nearly full.
 * Call it on the main thread, with little on that stack. */
void recursion_guard(lua_State *state);
