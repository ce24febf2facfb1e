/* bridge.h: what the binding's C and its Lua share. native.lua declares the same to the FFI. */
#pragma once
#include "worker/artifacts/batchyard.h"

/* The arguments of the call into Lua that is under way. Lua reads them here, because a pointer that came on its stack
 * would cost an allocation. */
typedef struct {
    BatchContext *ctx;
    const char *function; /* the script's function that is meant, or NULL */
    const BatchValue *argument;
    BatchValue *result;
    BatchValue *const *arguments; /* `count` of these, or of the items */
    const BatchItem *items;
    int32_t count;
    int32_t done; /* items that the processor has finished */
    int32_t code; /* a BatchMethod or a BatchField */
    uint32_t chunk;
} ScriptCall;

extern ScriptCall script_call;

/* A BatchFetch for the fields that scripts hold. */
bool script_fetch(BatchContext *ctx, BatchField field, BatchValue *value);

/* Compiled Lua cannot pass a struct by value, so these take the parts. */
bool script_parse(BatchType type, const char *text, size_t size, BatchValue *value);
bool script_try_parse(BatchType type, const char *text, size_t size, BatchValue *value); /* raises nothing */
bool script_days(int year, int month, int day, int64_t *days);

/* Formats as strftime does, in UTC. The caller frees the text with g_free(). NULL if the format is bad. */
char *script_format_time(int year, int month, int day, int64_t microseconds, const char *format);

/* Replaces the value with its JSON, in chunk memory. */
bool script_json_encode(BatchValue *value);

/* Objects become maps, so that a script may ask for a name that one lacks. The value lasts until the next call. */
bool script_json_decode(const char *text, size_t size, BatchValue *value);
