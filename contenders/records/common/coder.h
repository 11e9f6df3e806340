// The 32-bit binary arithmetic coder's interval, which both sides narrow in the same way.
// An archive is the input's length (7 bits a byte, low bits first), then the coded bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t low, high;
} Interval;

#define WHOLE_INTERVAL ((Interval){0, UINT32_MAX})

// A 1 takes [low, split] and a 0 the rest. `p1` is the chance of a 1, out of 65536.
static inline uint32_t interval_split(const Interval *interval, uint32_t p1) {
    return interval->low + (uint32_t)((uint64_t)(interval->high - interval->low) * p1 >> 16);
}

static inline void interval_narrow(Interval *interval, uint32_t split, int bit) {
    interval->high = bit ? split : interval->high;
    interval->low = bit ? interval->low : split + 1;
}

// Once both ends share their top byte, no later bit can change it.
static inline bool interval_has_byte(const Interval *interval) {
    return (interval->low ^ interval->high) >> 24 == 0;
}

static inline uint8_t interval_take_byte(Interval *interval) {
    uint8_t byte = interval->low >> 24;
    interval->low <<= 8;
    interval->high = interval->high << 8 | 255;
    return byte;
}
