#include "batchctl/prepare/lua_source.h"

#include <dlfcn.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_OTHER } TokenKind;

typedef struct {
    TokenKind kind;
    const char *start, *end; /* of a string: its content */
    const char *rest;
} Token;

/* Reads [[...]] or [==[...]==]; a token of kind TOKEN_END if none starts here. */
static Token read_long_bracket(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[1 + level] != '[')
        return (Token){TOKEN_END, at, at, at};
    g_autofree char *closing = g_strdup_printf("]%.*s]", (int)level, at + 1);
    const char *start = at + level + 2, *end = strstr(start, closing);
    return end ? (Token){TOKEN_STRING, start, end, end + level + 2}
               : (Token){TOKEN_STRING, start, start, strchr(start, 0)};
}

static const char *skip_space_and_comments(const char *at)
{
    for (at += strspn(at, " \t\r\n"); at[0] == '-' && at[1] == '-'; at += strspn(at, " \t\r\n")) {
        Token block = read_long_bracket(at + 2);
        at = block.kind == TOKEN_STRING ? block.rest : at + strcspn(at, "\r\n");
    }
    return at;
}

static Token read_token(const char *text)
{
    const char *start = skip_space_and_comments(text), *end = start;
    Token bracket = read_long_bracket(start);
    if (!*start || bracket.kind == TOKEN_STRING)
        return bracket;
    if (*start == '"' || *start == '\'') {
        for (end++; *end && *end != *start; end++)
            end += end[0] == '\\' && end[1];
        return (Token){TOKEN_STRING, start + 1, end, *end ? end + 1 : end};
    }
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    return end > start ? (Token){TOKEN_WORD, start, end, end} : (Token){TOKEN_OTHER, start, start + 1, start + 1};
}

static bool token_is(Token token, const char *text)
{
    return token.kind != TOKEN_STRING && (size_t)(token.end - token.start) == strlen(text) &&
           memcmp(token.start, text, strlen(text)) == 0;
}

/* Knows `require "a"`, `require("a")`, `pcall(require, "a")` and `require("a" .. b)`. Any other use could ask for
 * anything. */
static char *read_module(Token first)
{
    bool enclosed = token_is(first, "(") || token_is(first, ",");
    Token name = enclosed ? read_token(first.rest) : first;
    if (name.kind != TOKEN_STRING)
        return g_strdup("*");
    Token after = read_token(name.rest);
    bool whole = !enclosed || token_is(after, ")");
    if (!whole && !token_is(after, "."))
        return g_strdup("*");
    return g_strdelimit(g_strdup_printf("%.*s%s", (int)(name.end - name.start), name.start, whole ? "" : "*"), ".",
                        '/');
}

char **lua_source_requires(const LuaSource *source)
{
    GPtrArray *modules = g_ptr_array_new();
    for (Token token = read_token(source->text); token.kind != TOKEN_END; token = read_token(token.rest))
        if (token_is(token, "require") && !token_is(read_token(token.rest), "="))
            g_ptr_array_add(modules, read_module(read_token(token.rest)));
    g_ptr_array_add(modules, NULL);
    return (char **)g_ptr_array_free(modules, false);
}

/* LuaJIT is loaded on first use, since most commands of batchctl have no need of it. */
#define LUAJIT(library, function) ((__typeof__(&(function)))dlsym((library), #function))

void lua_source_check_syntax(const LuaSource *source, JslFaults *faults)
{
    void *luajit = dlopen("libluajit-5.1.so.2", RTLD_LAZY);
    if (!luajit) {
        jsl_fault(faults, 0, "cannot check the job's scripts: %s", dlerror());
        return;
    }
    /* Blank lines in front make the lines that a message mentions those of the file. */
    g_autofree char *padding = g_strnfill((size_t)source->first_line - 1, '\n');
    g_autoptr(GString) text = g_string_append_len(g_string_new(padding), source->text, (gssize)source->size);
    lua_State *state = LUAJIT(luajit, luaL_newstate)();
    if (LUAJIT(luajit, luaL_loadbufferx)(state, text->str, text->len, "=", "t") != 0) {
        const char *message = LUAJIT(luajit, lua_tolstring)(state, -1, NULL); /* ":line: cause", as a rule */
        char *cause = NULL;
        long line = *message == ':' ? strtol(message + 1, &cause, 10) : 0;
        jsl_fault_in(faults, source->file, line ? (int)line : source->first_line, "this is not valid Lua: %s",
                     line ? cause + strlen(": ") : message);
    }
    LUAJIT(luajit, lua_close)(state);
}
