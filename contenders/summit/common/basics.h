// Small things that every part uses.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "settings.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

// The decompressor's bytes count, so code outside the inner loops is built for size.
#if FAST
#define COMPACT
#else
#define COMPACT __attribute__((minsize))
#endif

// One copy serves every caller.
#define SHARED __attribute__((noinline))

static inline uint64_t hash(uint64_t a, uint64_t b) {
    uint64_t mixed = (a + b + 1) * 0x9E3779B97F4A7C15 + b;
    return mixed ^ mixed >> 29;
}

static inline uint64_t at_most(uint64_t value, uint64_t limit) { return value < limit ? value : limit; }

// 0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on.
static inline int bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

// How many bits index a table with room for `items`, but no more than `max_bits`.
static inline int index_bits(size_t items, int max_bits) { return at_most(bit_length(items | 255), max_bits); }
