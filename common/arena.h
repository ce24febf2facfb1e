/* arena.h: memory that is freed all at once. */
#pragma once
#include <glib.h>
#include <stddef.h>

/* All zeros is an empty arena. It keeps its blocks when reset, so a steady loop never calls malloc. */
typedef struct {
    char *next, *end;
    struct ArenaBlock *used, *idle;
} Arena;

void *arena_alloc_block(Arena *arena, size_t size);

static inline void *arena_alloc(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (G_UNLIKELY(size >= (size_t)(arena->end - arena->next)))
        return arena_alloc_block(arena, size);
    arena->next += size;
    return arena->next - size;
}

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc((arena), sizeof(Type) * (count)))

/* The copy is followed by a NUL. */
char *arena_copy(Arena *arena, const void *data, size_t size);

/* Frees what was allocated since `earlier` was copied from the arena. */
void arena_rewind(Arena *arena, const Arena *earlier);

void arena_reset(Arena *arena);
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
