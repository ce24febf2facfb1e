/* Each byte is judged by the three before it, with no branch, so the compiler turns the loops into vector code. */
#include "worker/artifacts/file/input/utf8.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/processor.h"

#ifdef __x86_64__
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum { STRETCH = 512, LOOK_BACK = 3 };

/* All that can be wrong where no character has more than two bytes. */
INLINE uint8_t is_misplaced_in_pairs(uint8_t byte, uint8_t must_continue)
{
    return (must_continue ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0);
}

INLINE uint8_t is_misplaced(const uint8_t *at)
{
    uint8_t byte = at[0], before = at[-1];
    uint8_t must_continue = (before >= 0xc0) | (at[-2] >= 0xe0) | (at[-3] >= 0xf0);
    uint8_t overlong = ((before == 0xe0) & (byte < 0xa0)) | ((before == 0xf0) & (byte < 0x90));
    uint8_t surrogate = (before == 0xed) & (byte >= 0xa0);
    uint8_t beyond_unicode = (byte > 0xf4) | ((before == 0xf4) & (byte >= 0x90));
    return is_misplaced_in_pairs(byte, must_continue) | overlong | surrogate | beyond_unicode;
}

INLINE bool is_valid_stretch(const uint8_t *stretch)
{
    uint8_t highest = MAX(stretch[-1], MAX(stretch[-2], stretch[-3])), misplaced = 0;
    for (int i = 0; i < STRETCH; i++)
        highest = MAX(highest, stretch[i]);
    if (highest >= 0xe0)
        for (int i = 0; i < STRETCH; i++)
            misplaced |= is_misplaced(stretch + i);
    else if (highest >= 0x80)
        for (int i = 0; i < STRETCH; i++)
            misplaced |= is_misplaced_in_pairs(stretch[i], stretch[i - 1] >= 0xc0);
    return !misplaced;
}

FOR_EACH_PROCESSOR static size_t skip_valid_stretches(const uint8_t *bytes, size_t at, size_t size)
{
    while (size - at >= STRETCH && is_valid_stretch(bytes + at))
        at += STRETCH;
    return at;
}

size_t utf8_valid_size(const char *text, size_t size)
{
    /* The first bytes have nothing before them, so they are judged in a copy. */
    uint8_t head[2 * LOOK_BACK] = {0};
    size_t at = 0, head_size = MIN(size, LOOK_BACK);
    memcpy(head + LOOK_BACK, text, head_size);
    for (; at < head_size; at++)
        if (is_misplaced(head + LOOK_BACK + at))
            return at;
    const uint8_t *bytes = (const uint8_t *)text;
    at = skip_valid_stretches(bytes, at, size);
    /* A last stretch that overlaps the one before spares a small file the slow loop. */
    if (size - at < STRETCH && size >= STRETCH + LOOK_BACK && skip_valid_stretches(bytes, size - STRETCH, size) == size)
        return size;
    while (at < size && !is_misplaced(bytes + at))
        at++;
    return at;
}
