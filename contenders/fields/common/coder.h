// The entropy coder: rANS with adaptive flags and adaptive symbols of up to four bits.
// Every code_* function, here and elsewhere, serves both directions. It takes the value when encoding,
// ignores that argument when decoding, and returns the value. So the two sides cannot drift apart.
#pragma once

#include <immintrin.h>

#include "system.h"

enum { CHANCE_BITS = 15, CERTAIN = 1 << CHANCE_BITS, STATE_FLOOR = 1 << 24, LONGEST_MEMORY = 600 };

// A symbol's share of CERTAIN.
typedef struct {
    uint16_t start, width;
} Span;

typedef struct {
    bool decoding;
    uint64_t state;
    const uint8_t *next, *end;
    Span *spans; // rANS writes backwards, so the encoder keeps its symbols until the end
    size_t span_count, span_room;
    int16_t share[LONGEST_MEMORY]; // CERTAIN / n
} Coder;

extern Coder coder;

void start_encoding(void);
// Sixteenths of a bit since start_encoding.
uint64_t encoded_cost(void);
// The caller frees the bytes.
Bytes finish_encoding(void);

void start_decoding(Bytes input);
// What follows the coded bytes.
Bytes finish_decoding(void);

void enlarge_spans(void);

INLINE unsigned decoder_point(void) { return coder.state & (CERTAIN - 1); }

INLINE void code_span(unsigned start, unsigned width) {
    if (!coder.decoding) {
        if (coder.span_count == coder.span_room) enlarge_spans();
        coder.spans[coder.span_count++] = (Span){start, width};
        return;
    }
    uint64_t state = width * (coder.state >> CHANCE_BITS) + decoder_point() - start;
    if (state < STATE_FLOOR) {
        require(coder.end - coder.next >= 2);
        state = state << 16 | coder.next[0] | coder.next[1] << 8;
        coder.next += 2;
    }
    coder.state = state;
}

// The low `count` bits of a value, as they are.
INLINE uint64_t code_bits(unsigned count, uint64_t value) {
    uint64_t result = 0;
    while (count) {
        unsigned step = at_most(count, CHANCE_BITS);
        unsigned spare = CHANCE_BITS - step;
        count -= step;
        unsigned part = coder.decoding ? decoder_point() >> spare : value >> count & ((1u << step) - 1);
        code_span(part << spare, 1u << spare);
        result = result << step | part;
    }
    return result;
}

// A size that comes too seldom to be worth a model.
uint32_t code_size(uint32_t size);

// The chance of a yes. All zeros is an even chance.
typedef struct {
    int16_t lean; // from -32767, never, to 32767, always
    uint16_t count;
} Flag;

INLINE void learn_flag(Flag *flag, bool yes) {
    int target = yes ? INT16_MAX - 8 : -INT16_MAX + 8;
    flag->lean += ((target - flag->lean) * coder.share[flag->count + 2] + CERTAIN / 2) >> CHANCE_BITS;
    flag->count += flag->count < FLAG_MEMORY;
}

INLINE bool code_flag(Flag *flag, bool yes) {
    unsigned chance = (unsigned)(flag->lean + CERTAIN) / 2;
    if (coder.decoding) yes = decoder_point() < chance;
    code_span(yes ? 0 : chance, yes ? chance : CERTAIN - chance);
    learn_flag(flag, yes);
    return yes;
}

// A flag that starts from what other young flags of its sort have seen. Logs have many small columns.
INLINE bool code_young_flag(Flag *flag, Flag *sort, bool yes) {
    enum { YOUTH = FLAG_TRUST + 4 };
    if (flag->count >= YOUTH) return code_flag(flag, yes);
    if (flag->count == 0) *flag = (Flag){sort->lean, at_most(sort->count, FLAG_TRUST)};
    yes = code_flag(flag, yes);
    learn_flag(sort, yes);
    return yes;
}

// The distribution of a symbol below 16. Lane i has the chance of a symbol below i, out of NIBBLE_TOP.
// That is 0 for lane 0, so this lane counts the symbols seen instead.
typedef int16_t Nibble __attribute__((vector_size(32)));
enum { NIBBLE_TOP = CERTAIN - 16 }; // the rest gives each symbol a width of at least 1

#define LANES ((Nibble){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

// Even chances for the symbols of so many bits.
INLINE Nibble even_nibble(unsigned bits) {
    Nibble steps = (Nibble)_mm256_min_epi16((__m256i)LANES, _mm256_set1_epi16(1 << bits));
    return steps * (int16_t)(NIBBLE_TOP >> bits);
}

// Moves `share` out of CERTAIN of the way. Rounding keeps the lanes in order.
INLINE Nibble move_nibble(Nibble from, Nibble to, int16_t share) {
    return from + (Nibble)_mm256_mulhrs_epi16((__m256i)(to - from), _mm256_set1_epi16(share));
}

INLINE void learn_nibble(Nibble *nibble, unsigned symbol, int caution, int16_t memory) {
    Nibble old = *nibble;
    Nibble target = (LANES > (int16_t)symbol) & NIBBLE_TOP;
    Nibble moved = move_nibble(old, target, coder.share[old[0] + caution]);
    Nibble counted = old - (old < memory);
    *nibble = (moved & (LANES > 0)) | (counted & (LANES == 0));
}

INLINE unsigned code_symbol(Nibble chances, unsigned symbol) {
    Nibble starts = (chances & (LANES > 0)) + LANES;
    if (coder.decoding) {
        unsigned beyond = _mm256_movemask_epi8((__m256i)(starts > (int16_t)decoder_point()));
        symbol = _tzcnt_u32(beyond) / 2 - 1;
    }
    uint16_t bounds[17];
    memcpy(bounds, &starts, sizeof starts);
    bounds[16] = CERTAIN;
    code_span(bounds[symbol], bounds[symbol + 1] - bounds[symbol]);
    return symbol;
}

INLINE unsigned code_nibble(Nibble *nibble, int16_t memory, unsigned symbol) {
    symbol = code_symbol(*nibble, symbol);
    learn_nibble(nibble, symbol, NIBBLE_CAUTION, memory);
    return symbol;
}

// Blends a wide context with a narrow one, which weighs more as it sees more.
INLINE unsigned code_blended(Nibble *wide, Nibble *narrow, unsigned symbol) {
    int weight = at_most((*narrow)[0] * coder.share[(*narrow)[0] + BLEND_DOUBT], CERTAIN - 1);
    symbol = code_symbol(move_nibble(*wide, *narrow, weight), symbol);
    learn_nibble(wide, symbol, NIBBLE_CAUTION, NIBBLE_MEMORY);
    learn_nibble(narrow, symbol, 2, NIBBLE_MEMORY);
    return symbol;
}
