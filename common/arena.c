#include "common/arena.h"

#include <stdbool.h>
#include <string.h>

/* Under AddressSanitizer every object gets a block of its own, so that a stale pointer shows. */
#ifdef __SANITIZE_ADDRESS__
#define BLOCK_SIZE ((size_t)0)
#else
#define BLOCK_SIZE ((size_t)32 * 1024)
#endif

struct ArenaBlock {
    struct ArenaBlock *next;
    size_t size;
    char data[];
};

void *arena_alloc_block(Arena *arena, size_t size)
{
    bool alone = size + 1 > BLOCK_SIZE / 2;
    struct ArenaBlock *block = alone ? NULL : arena->idle;
    if (block) {
        arena->idle = block->next;
    } else {
        size_t room = alone ? size : BLOCK_SIZE;
        block = g_malloc(sizeof *block + room);
        block->size = alone ? 0 : room;
    }
    block->next = arena->used;
    arena->used = block;
    if (!alone) {
        arena->next = block->data + size;
        arena->end = block->data + block->size;
    }
    return block->data;
}

char *arena_copy(Arena *arena, const void *data, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

void arena_rewind(Arena *arena, const Arena *earlier)
{
    while (arena->used != earlier->used) {
        struct ArenaBlock *block = arena->used;
        arena->used = block->next;
        if (block->size) {
            block->next = arena->idle;
            arena->idle = block;
        } else {
            g_free(block);
        }
    }
    arena->next = earlier->next;
    arena->end = earlier->end;
}

void arena_reset(Arena *arena)
{
    arena_rewind(arena, &(Arena){0});
}

void arena_clear(Arena *arena)
{
    arena_reset(arena);
    while (arena->idle) {
        struct ArenaBlock *block = arena->idle;
        arena->idle = block->next;
        g_free(block);
    }
}
