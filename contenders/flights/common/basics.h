// Small things that every part uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "settings.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// For the few functions that run for every symbol, and shrink once their arguments are known.
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    const uint8_t *start;
    size_t length;
} Bytes;

static inline uint64_t hash(uint64_t a, uint64_t b) {
    uint64_t mixed = (a * 0x2C9277B5D1A4E36B + b + 1) * 0xB5AD4ECEDA1CE2A9;
    return mixed ^ mixed >> 32;
}

static inline uint64_t load64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store64(uint8_t *at, uint64_t value) { memcpy(at, &value, sizeof value); }

static inline uint64_t hash_bytes(Bytes bytes) {
    uint64_t sum = bytes.length;
    size_t i = 0;
    for (; i + 8 <= bytes.length; i += 8) sum = hash(sum, load64(bytes.start + i));
    uint64_t tail = 0;
    for (; i < bytes.length; i++) tail = tail << 8 | bytes.start[i];
    return hash(sum, tail);
}

static inline uint64_t at_most(uint64_t value, uint64_t limit) { return value < limit ? value : limit; }
static inline uint64_t at_least(uint64_t value, uint64_t limit) { return value > limit ? value : limit; }

// 0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on.
static inline unsigned bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

// Numbers are unsigned, so that sums wrap and never overflow. The top bit is the sign.
static inline bool is_negative(uint64_t number) { return number >> 63; }
static inline uint64_t magnitude(uint64_t number) { return is_negative(number) ? -number : number; }

static inline bool is_digit(unsigned byte) { return byte - '0' < 10; }
static inline bool is_letter(unsigned byte) { return (byte | 32) - 'a' < 26; }
