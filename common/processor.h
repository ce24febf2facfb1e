/* processor.h: inner loops that are written once, and compiled again for the wider instructions of newer processors. */
#pragma once
#include <stdbool.h>

/* What such a loop is made of, so that it all lands in each version. */
#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define FOR_NEWER_PROCESSORS __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define FOR_NEWER_PROCESSORS
#endif

static inline bool processor_is_newer(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}
