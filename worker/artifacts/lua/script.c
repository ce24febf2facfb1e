/* The engine's side of the binding: each role's function notes its arguments and calls its twin in calls.lua. */
#include "worker/artifacts/lua/script.h"

#include <errno.h>
#include <glib.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#include "common/limits.h"
#include "worker/artifacts/lua/bridge.h"
#include "worker/artifacts/lua/near_miss.h"
#include "worker/artifacts/lua/recursion.h"
#include "worker/artifacts/sql/lookup.h"

typedef enum { START, OPEN, READ, POSITION, CLOSE, PROCESS, WRITE, METHOD, ENTRY_COUNT } Entry;

static const char *const entry_names[ENTRY_COUNT] = {"start", "open",    "read",  "position",
                                                     "close", "process", "write", "method"};

/* All are references in Lua's registry. */
typedef struct {
    int instance, globals;
    int entries[ENTRY_COUNT];
} Script;

static struct {
    lua_State *state; /* the thread that a call from the engine runs on */
    const uint32_t *chunk;
    int globals, describe_error, prepare, fetch;
} lua;

static int keep_field(lua_State *state, const char *name)
{
    lua_getfield(state, -1, name);
    return luaL_ref(state, LUA_REGISTRYINDEX);
}

static void push(int reference)
{
    lua_rawgeti(lua.state, LUA_REGISTRYINDEX, reference);
}

/* Lua's `load`, `dofile` and new coroutines take their globals from the thread. */
static void use_globals(int globals)
{
    if (lua.globals == globals)
        return;
    lua.globals = globals;
    push(globals);
    lua_replace(lua.state, LUA_GLOBALSINDEX);
}

/* Raises the error on top of the stack: a table from describe_error, or text if Lua could not even call that. */
static bool fail_with_top(BatchContext *ctx)
{
    if (!lua_istable(lua.state, -1))
        return batch_fail(ctx, "batch.script", "%s", lua_tostring(lua.state, -1));
    lua_getfield(lua.state, -1, "class");
    lua_getfield(lua.state, -2, "message");
    return batch_fail(ctx, lua_tostring(lua.state, -2), "%s", lua_tostring(lua.state, -1));
}

static bool enter(BatchContext *ctx, int function, int argument)
{
    script_call.ctx = ctx;
    script_call.chunk = *lua.chunk;
    push(lua.describe_error);
    push(function);
    push(argument);
    if (G_LIKELY(lua_pcall(lua.state, 1, 0, -3) == 0)) {
        lua_pop(lua.state, 1);
        return true;
    }
    int below = lua_gettop(lua.state) - 2;
    /* With the stack full, Lua does not call the handler. */
    if (!lua_istable(lua.state, -1))
        (void)lua_pcall(lua.state, 1, 1, 0);
    fail_with_top(ctx);
    lua_settop(lua.state, below);
    return false;
}

static bool call(const Script *script, BatchContext *ctx, Entry entry, const char *function)
{
    script_call.function = function;
    use_globals(script->globals);
    bool succeeded = enter(ctx, script->entries[entry], script->instance);
    sql_lookups_let_go();
    return succeeded;
}

/* The roles */

static bool open_at(void *self, BatchContext *ctx, const BatchValue *position)
{
    script_call.argument = position;
    return call(self, ctx, OPEN, "open");
}

static bool open_reader(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    return open_at(self, ctx, position);
}

static BatchRead read_item(void *self, BatchContext *ctx, BatchItem *item)
{
    script_call.result = &item->value;
    if (!call(self, ctx, READ, "readItem"))
        return BATCH_READ_BAD;
    return item->value.type == BATCH_NULL ? BATCH_READ_END : BATCH_READ_ITEM;
}

static bool give_position(void *self, BatchContext *ctx, BatchValue *position)
{
    script_call.result = position;
    return call(self, ctx, POSITION, "checkpointInfo");
}

/* What a script has written to a file that it keeps open must be out before the step counts as done. */
static bool flush_files(BatchContext *ctx)
{
    return fflush(NULL) == 0 || batch_fail(ctx, "batch.io", "cannot write a script's file: %s", g_strerror(errno));
}

static bool close_stream(void *self, BatchContext *ctx)
{
    return call(self, ctx, CLOSE, "close") && flush_files(ctx);
}

static size_t process_items(void *self, BatchContext *ctx, BatchItem *items, size_t count)
{
    script_call.items = items;
    script_call.count = (int32_t)count;
    script_call.done = 0;
    return call(self, ctx, PROCESS, "processItem") ? count : (size_t)script_call.done;
}

static bool write_items(void *self, BatchContext *ctx, const BatchItem *items, size_t count)
{
    script_call.items = items;
    script_call.count = (int32_t)count;
    return call(self, ctx, WRITE, "writeItems");
}

static bool call_method(void *self, BatchContext *ctx, BatchCall *method)
{
    script_call.code = (int32_t)method->method;
    script_call.arguments = method->arguments;
    script_call.count = (int32_t)method->count;
    script_call.result = &method->result;
    bool per_chunk = method->method >= BATCH_BEFORE_CHUNK || method->method == BATCH_IS_READY_TO_CHECKPOINT;
    return call(self, ctx, METHOD, batch_method_name(method->method)) && (per_chunk || flush_files(ctx));
}

static void destroy(void *self)
{
    Script *script = self;
    if (lua.globals == script->globals)
        lua.globals = LUA_NOREF;
    luaL_unref(lua.state, LUA_REGISTRYINDEX, script->instance);
    luaL_unref(lua.state, LUA_REGISTRYINDEX, script->globals);
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        luaL_unref(lua.state, LUA_REGISTRYINDEX, script->entries[i]);
    g_free(script);
}

static const BatchReader reader = {
    .open = open_reader, .read = read_item, .position = give_position, .close = close_stream};
static const BatchProcessor processor = {.process_many = process_items};
static const BatchWriter writer = {
    .open = open_at, .write = write_items, .position = give_position, .close = close_stream};

/* The contexts */

/* This may come in the middle of another call, by way of get_field(). */
bool script_fetch(BatchContext *ctx, BatchField field, BatchValue *value)
{
    ScriptCall outer = script_call;
    script_call = (ScriptCall){.code = (int32_t)field, .result = value};
    bool fetched = enter(ctx, lua.fetch, LUA_REFNIL);
    script_call = outer;
    return fetched;
}

/* batch_get() may fetch what scripts hold, and a function called through the FFI must not enter Lua again. */
static int get_field(lua_State *state)
{
    lua_State *outer = lua.state;
    lua.state = state;
    bool got = batch_get(script_call.ctx, (BatchField)lua_tointeger(state, 1), lua_touserdata(state, 2));
    lua.state = outer;
    lua_pushboolean(state, got);
    return 1;
}

/* Loading */

static void push_host(lua_State *state)
{
    static BatchValue field;
    lua_newtable(state);
    lua_pushcfunction(state, get_field);
    lua_setfield(state, -2, "get_field");
    lua_pushlightuserdata(state, &field);
    lua_setfield(state, -2, "field");
    lua_pushinteger(state, MAX_VALUE_DEPTH);
    lua_setfield(state, -2, "max_depth");
    lua_pushinteger(state, MAX_SCRIPT_SHAPES);
    lua_setfield(state, -2, "max_shapes");
}

/* The collector runs whenever the heap has doubled, which with a small heap is so often that marking the binding itself
 * is a third of an allocating script's time. This counts as heap, and takes no memory, since it is never touched.
 * With more, dead strings outgrow the processor's cache, and making new ones gets slow. */
static void add_ballast(lua_State *state)
{
    lua_newuserdata(state, MEBIBYTE / 4);
    luaL_ref(state, LUA_REGISTRYINDEX);
}

static void start_lua(BatchContext *ctx)
{
    lua_State *state = luaL_newstate();
    g_assert(state);
    add_ballast(state);
    lua_gc(state, LUA_GCCOLLECT, 0);
    luaL_openlibs(state);
    lua_getfield(state, LUA_REGISTRYINDEX, "_LOADED");
    push_host(state);
    lua_setfield(state, -2, "batchyard.host");
    lua_getglobal(state, "require");
    lua_pushliteral(state, "batchyard.scripts");
    lua_call(state, 1, 1);
    lua.describe_error = keep_field(state, "describe_error");
    lua.prepare = keep_field(state, "prepare");
    lua.fetch = keep_field(state, "fetch");
    lua_getfield(state, -1, "refuse_recursion");
    recursion_guard(state);
    lua_settop(state, 0);
    lua.state = state;
    lua.chunk = batch_chunk_number(ctx);
    lua.globals = LUA_NOREF;
}

/* Makes the instance, but runs nothing of the script. */
static Script *prepare(BatchContext *ctx, const ScriptSource *source)
{
    lua_State *state = lua.state;
    push(lua.prepare);
    lua_pushstring(state, source->file);
    lua_pushinteger(state, source->first_line);
    lua_pushlstring(state, source->text.data, source->text.size);
    lua_pushstring(state, batch_job_files(ctx));
    lua_pushboolean(state, source->per_item);
    if (lua_pcall(state, 5, 1, 0) != 0) {
        fail_with_top(ctx);
        lua_settop(state, 0);
        return NULL;
    }
    Script *script = g_new(Script, 1);
    script->globals = keep_field(state, "globals");
    lua_getfield(state, -1, "calls");
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        script->entries[i] = keep_field(state, entry_names[i]);
    lua_pop(state, 1);
    script->instance = luaL_ref(state, LUA_REGISTRYINDEX);
    return script;
}

static bool defines(const Script *script, const char *function)
{
    push(script->globals);
    lua_pushstring(lua.state, function);
    lua_rawget(lua.state, -2);
    bool defined = lua_isfunction(lua.state, -1);
    lua_pop(lua.state, 2);
    return defined;
}

/* The global functions that are written in Lua. The names are lent. */
static GPtrArray *list_functions(const Script *script)
{
    lua_State *state = lua.state;
    GPtrArray *names = g_ptr_array_new();
    push(script->globals);
    for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1))
        if (lua_type(state, -2) == LUA_TSTRING && lua_isfunction(state, -1) && !lua_iscfunction(state, -1))
            g_ptr_array_add(names, (char *)lua_tostring(state, -2));
    lua_pop(state, 1);
    g_ptr_array_add(names, NULL);
    return names;
}

void *script_load(BatchContext *ctx, const ScriptSource *source, BatchArtifact *artifact)
{
    if (!lua.state)
        start_lua(ctx);
    Script *script = prepare(ctx, source);
    if (!script)
        return NULL;
    if (!call(script, ctx, START, NULL)) {
        destroy(script);
        return NULL;
    }
    if (batch_attempt(ctx)->partition == 0) {
        g_autoptr(GPtrArray) functions = list_functions(script);
        near_miss_warn(ctx, source, (const char *const *)functions->pdata);
    }
    artifact->destroy = destroy;
    artifact->reader = &reader;
    artifact->processor = &processor;
    artifact->writer = &writer;
    artifact->self_contained = true;
    /* Lua is not for other threads: stop.lua watches for a stop, and calls the script's stop() itself. */
    for (BatchMethod method = 0; method < BATCH_METHOD_COUNT; method++)
        if (method != BATCH_STOP && defines(script, batch_method_name(method)))
            artifact->methods[method] = call_method;
    return script;
}
