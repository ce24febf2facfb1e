/* Each byte is judged by the three before it, with no branch, so the compiler turns the loops into vector code. */
#include "worker/artifacts/file/input_utf8.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum { STRETCH = 256, LOOK_BACK = 3 };

static inline __attribute__((always_inline)) uint8_t is_misplaced(const uint8_t *at)
{
    uint8_t byte = at[0], before = at[-1];
    uint8_t must_continue = (before >= 0xc0) | (at[-2] >= 0xe0) | (at[-3] >= 0xf0);
    uint8_t overlong =
        ((byte & 0xfe) == 0xc0) | ((before == 0xe0) & (byte < 0xa0)) | ((before == 0xf0) & (byte < 0x90));
    uint8_t surrogate = (before == 0xed) & (byte >= 0xa0);
    uint8_t beyond_unicode = (byte > 0xf4) | ((before == 0xf4) & (byte >= 0x90));
    return (must_continue ^ ((byte & 0xc0) == 0x80)) | overlong | surrogate | beyond_unicode;
}

FOR_EACH_PROCESSOR static size_t skip_valid_stretches(const uint8_t *bytes, size_t at, size_t size)
{
    for (; size - at >= STRETCH; at += STRETCH) {
        const uint8_t *stretch = bytes + at;
        uint8_t bits = stretch[-1] | stretch[-2] | stretch[-3], misplaced = 0;
        for (int i = 0; i < STRETCH; i++)
            bits |= stretch[i];
        if (bits < 0x80)
            continue;
        for (int i = 0; i < STRETCH; i++)
            misplaced |= is_misplaced(stretch + i);
        if (misplaced)
            break;
    }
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
    while (at < size && !is_misplaced(bytes + at))
        at++;
    return at;
}
