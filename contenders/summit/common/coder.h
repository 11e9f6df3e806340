// The binary arithmetic coder. The model is written once, against code_bit: the compressor's
// version writes `bit` and returns it, the decompressor's ignores `bit` and returns what it read.
#pragma once

#include "basics.h"

int code_bit(float chance_of_one, int bit);

// Codes the low `bits` bits of `value` at full price.
uint64_t code_number(uint64_t value, int bits);

// Codes a number of any size, a small one more cheaply.
uint64_t code_size(uint64_t value);

// The interval that both sides narrow. A 1 takes [low, split] and a 0 the rest.
typedef struct {
    uint64_t low, high;
} Interval;

static inline uint64_t interval_split(const Interval *interval, float chance_of_one) {
    uint32_t share = (uint32_t)(chance_of_one * ((1 << 24) - 2)) + 1;
    return interval->low + (uint64_t)((unsigned __int128)(interval->high - interval->low) * share >> 24);
}

static inline void interval_narrow(Interval *interval, uint64_t split, int bit) {
    interval->high = bit ? split : interval->high;
    interval->low = bit ? interval->low : split + 1;
}

// Once both ends share their top byte, no later bit can change it.
static inline bool interval_has_byte(const Interval *interval) {
    return (interval->low ^ interval->high) >> 56 == 0;
}

static inline uint8_t interval_take_byte(Interval *interval) {
    uint8_t byte = interval->low >> 56;
    interval->low <<= 8;
    interval->high = interval->high << 8 | 255;
    return byte;
}
