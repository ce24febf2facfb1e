/* window.h: looks at 32 bytes of a field at once. A mask has a bit for each byte, the first in the lowest. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WINDOW_SIZE = 32, SMALLEST_PAGE = 4096 };

/* The compiler picks the processor's instructions for these. */
typedef signed char ByteVector __attribute__((vector_size(WINDOW_SIZE / 2)));

typedef struct {
    ByteVector first, second;
    uint32_t wanted; /* the other bytes are past the field's end, and hold anything */
} Window;

/* A load that stays in its page can't fault, and is much faster than one that branches on the size. */
__attribute__((no_sanitize("address"))) static inline Window window_load(const char *data, size_t size)
{
    typedef ByteVector Unaligned __attribute__((aligned(1), may_alias));
    size = MIN(size, WINDOW_SIZE);
    uint32_t wanted = (uint32_t)((UINT64_C(1) << size) - 1);
    if (G_LIKELY((uintptr_t)data % SMALLEST_PAGE <= SMALLEST_PAGE - WINDOW_SIZE))
        return (Window){((const Unaligned *)data)[0], ((const Unaligned *)data)[1], wanted};
    ByteVector copy[2] = {0};
    memcpy(copy, data, size);
    return (Window){copy[0], copy[1], wanted};
}

/* Overwrites WINDOW_SIZE bytes. */
static inline void window_store(Window window, char *out)
{
    memcpy(out, &window.first, sizeof window.first);
    memcpy(out + sizeof window.first, &window.second, sizeof window.second);
}

/* The top bit of each byte. */
static inline uint32_t vector_mask(ByteVector bytes)
{
#ifdef __SSE2__
    typedef char Chars __attribute__((vector_size(sizeof bytes)));
    return (uint32_t)__builtin_ia32_pmovmskb128((Chars)bytes);
#else
    /* The multiplication gathers a word's eight top bits in its highest byte. */
    const uint64_t tops = UINT64_C(0x8080808080808080), gather = UINT64_C(0x0002040810204081);
    uint64_t words[2];
    memcpy(words, &bytes, sizeof words);
    uint64_t low = (GUINT64_FROM_LE(words[0]) & tops) * gather, high = (GUINT64_FROM_LE(words[1]) & tops) * gather;
    return (uint32_t)(low >> 56 | high >> 56 << 8);
#endif
}

/* Given a test's results for both halves, the field's bytes that passed it. */
static inline uint32_t window_mask(Window window, ByteVector first, ByteVector second)
{
    return (vector_mask(first) | vector_mask(second) << sizeof first) & window.wanted;
}

static inline uint32_t window_non_ascii(Window window)
{
    return window_mask(window, window.first, window.second);
}

/* Both bounds are ASCII, or neither is. */
static inline uint32_t window_between(Window window, unsigned char least, unsigned char most)
{
    signed char low = (signed char)least, high = (signed char)most;
    return window_mask(window, (window.first >= low) & (window.first <= high),
                       (window.second >= low) & (window.second <= high));
}

/* True for whole characters of up to three bytes whose first byte allows any continuation, which is most scripts. Other
 * text may still be UTF-8. */
static inline bool window_is_common_utf8(Window window)
{
    uint64_t continuations = window_between(window, 0x80, 0xBF);
    uint64_t threes = window_between(window, 0xE1, 0xEC), leads = window_between(window, 0xC2, 0xDF) | threes;
    return continuations == (leads << 1 | threes << 2) && (leads | continuations) == window_non_ascii(window);
}
