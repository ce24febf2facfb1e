#include "worker/artifacts/lua/recursion.h"

#include <glib.h>
#include <stdint.h>
#include <sys/resource.h>

#include "common/limits.h"

/* Resuming a coroutine is what takes the room, but to do so without end a script has to make them without end. */
static const struct {
    const char *library, *name;
} guarded[] = {{"string", "gsub"}, {"coroutine", "create"}, {"coroutine", "wrap"}};

static uintptr_t lowest_frame;

/* The original runs in this function's frame, so its messages name the script's line and words as ever. */
static int call_if_there_is_room(lua_State *state)
{
    if ((uintptr_t)__builtin_frame_address(0) < lowest_frame) {
        lua_pushvalue(state, lua_upvalueindex(2));
        lua_call(state, 0, 0);
    }
    return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

void recursion_guard(lua_State *state)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    /* The system lets the environment take a quarter. */
    lowest_frame = (uintptr_t)__builtin_frame_address(0) - MIN(stack.rlim_cur, 8 * MEBIBYTE) / 3 * 2;
    for (size_t i = 0; i < G_N_ELEMENTS(guarded); i++) {
        lua_getglobal(state, guarded[i].library);
        lua_getfield(state, -1, guarded[i].name);
        lua_pushvalue(state, -3);
        lua_pushcclosure(state, call_if_there_is_room, 2);
        lua_setfield(state, -2, guarded[i].name);
        lua_pop(state, 1);
    }
}
