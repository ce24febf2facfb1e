/* hash.h: XXH3, of bytes that come at once or in pieces. Either way gives the same hash, on any processor. */
#pragma once
#include <stdint.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef __x86_64__
/* Turns the calls below into those that use the widest instructions which this processor has. */
#include <xxh_x86dispatch.h>
#endif

/* XXH3's state is aligned more strictly than malloc promises, so it is held by pointer. */
typedef struct {
    XXH3_state_t *state;
} Hasher;

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

/* Makes it the hash of nothing. All zeros is a hasher that has yet to be reset. */
static inline void hasher_reset(Hasher *hasher)
{
    if (!hasher->state)
        hasher->state = XXH3_createState();
    XXH3_64bits_reset(hasher->state);
}

static inline void hasher_copy(Hasher *to, const Hasher *from)
{
    hasher_reset(to);
    XXH3_copyState(to->state, from->state);
}

static inline void hasher_add(Hasher *hasher, const void *data, size_t size)
{
    XXH3_64bits_update(hasher->state, data, size);
}

/* The hash so far. More may be added afterwards. */
static inline uint64_t hasher_digest(const Hasher *hasher)
{
    return XXH3_64bits_digest(hasher->state);
}

static inline void hasher_clear(Hasher *hasher)
{
    XXH3_freeState(hasher->state);
    hasher->state = NULL;
}
