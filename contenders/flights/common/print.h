// Writes values as text. Most have no steady length, so the digits are made without branches.
#pragma once

#include "form.h"

// A print may write this far, which can be beyond the end that it returns.
enum { LONGEST_PRINT = 96 };

#define ZERO_DIGITS 0x3030303030303030u

// A byte for each digit, the first in the lowest.
INLINE uint64_t eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7F0000007F;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

uint8_t *print_long(uint8_t *to, uint64_t number, unsigned width);

// With zeros in front, up to `width`.
INLINE uint8_t *print_whole(uint8_t *to, uint64_t number, unsigned width) {
    if (number >= 100000000 || width > 8) return print_long(to, number, width);
    uint64_t digits = eight_digits(number);
    unsigned skipped = at_most(__builtin_ctzll(digits | 1ull << 56) / 8, 8 - width);
    store64(to, (digits | ZERO_DIGITS) >> 8 * skipped);
    return to + 8 - skipped;
}

// At most 8 digits, of which 1 to 7 are decimals.
INLINE uint8_t *print_short_decimal(uint8_t *to, Form form, uint32_t size) {
    uint64_t digits = eight_digits(size);
    unsigned whole = 8 - form.scale;
    unsigned skipped = at_most(__builtin_ctzll(digits | 1ull << 56) / 8, whole - 1);
    store64(to, (digits | ZERO_DIGITS) >> 8 * skipped);
    to += whole - skipped;
    digits >>= 8 * whole;
    store64(to, (digits | ZERO_DIGITS) << 8 | '.');
    unsigned decimals = at_least((bit_length(digits) + 7) / 8, at_most(form.kept, form.scale));
    return to + decimals + (decimals > 0);
}

uint8_t *print_decimal(uint8_t *to, Style style, uint64_t size);
uint8_t *print_time(uint8_t *to, Form form, uint64_t number);

// Writes anything but a word, and returns the end.
INLINE uint8_t *print_value(uint8_t *to, Style style, uint64_t number) {
    if (style.form.kind == TIME) return print_time(to, style.form, number);
    if (style.form.kind == CLOCK) number += number / 60 * 40;
    *to = '-';
    to += is_negative(number);
    uint64_t size = magnitude(number);
    if (!style.form.scale && !style.noise.error) return print_whole(to, size, style.form.layout);
    bool is_short = size < 100000000 && style.form.scale < 8 && !style.form.layout && !style.noise.error;
    return is_short ? print_short_decimal(to, style.form, size) : print_decimal(to, style, size);
}
