// The entropy coder: rANS with adaptive flags and adaptive symbols of up to four bits.
// Every code_* function, here and elsewhere, serves both directions. It takes the value when encoding,
// ignores that argument when decoding, and returns the value. So the two sides cannot drift apart.
#pragma once

#include <immintrin.h>

#include "arena.h"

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
    size_t upsets; // flags that went the less likely way, which the decoder's processor will mispredict
} Coder;

// The one coder. A hot loop works on a copy, which stays in registers, and puts it back at the end.
extern Coder stream;
extern int16_t shares[LONGEST_MEMORY]; // CERTAIN / n

void start_encoding(void);
// Sixteenths of a bit since start_encoding.
uint64_t encoded_cost(void);
Bytes finish_encoding(void);

void start_decoding(Bytes input);
// What follows the coded bytes.
Bytes finish_decoding(void);

Span *resize_spans(Span *spans, size_t room);

INLINE unsigned decoder_point(const Coder *coder) { return coder->state & (CERTAIN - 1); }

INLINE void code_span(Coder *coder, unsigned start, unsigned width) {
    if (!coder->decoding) {
        if (coder->span_count == coder->span_room) {
            coder->span_room = coder->span_room * 4 + 16384;
            coder->spans = resize_spans(coder->spans, coder->span_room);
        }
        coder->spans[coder->span_count++] = (Span){start, width};
        return;
    }
    uint64_t state = width * (coder->state >> CHANCE_BITS) + decoder_point(coder) - start;
    if (__builtin_expect(state < STATE_FLOOR, 0)) {
        uint32_t word;
        require(coder->end - coder->next >= 4);
        memcpy(&word, coder->next, sizeof word);
        state = state << 32 | word;
        coder->next += 4;
    }
    coder->state = state;
}

// The low `count` bits of a value, as they are.
INLINE uint64_t code_bits(Coder *coder, unsigned count, uint64_t value) {
    uint64_t result = 0;
    do {
        unsigned step = at_most(count, CHANCE_BITS);
        unsigned spare = CHANCE_BITS - step;
        count -= step;
        unsigned part = coder->decoding ? decoder_point(coder) >> spare : value >> count & ((1u << step) - 1);
        code_span(coder, part << spare, 1u << spare);
        result = result << step | part;
    } while (count);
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
    flag->lean += ((target - flag->lean) * shares[flag->count + 2] + CERTAIN / 2) >> CHANCE_BITS;
    flag->count += flag->count < FLAG_MEMORY;
}

INLINE bool code_flag(Coder *coder, Flag *flag, bool yes) {
    unsigned chance = (unsigned)(flag->lean + CERTAIN) / 2;
    if (coder->decoding) yes = decoder_point(coder) < chance;
    if (!coder->decoding) coder->upsets += yes != (chance > CERTAIN / 2);
    code_span(coder, yes ? 0 : chance, yes ? chance : CERTAIN - chance);
    learn_flag(flag, yes);
    return yes;
}

// A flag that starts from what other young flags of its sort have seen. Logs have many small columns.
INLINE bool code_young_flag(Coder *coder, Flag *flag, Flag *sort, bool yes) {
    enum { YOUTH = FLAG_TRUST + 4 };
    if (flag->count >= YOUTH) return code_flag(coder, flag, yes);
    if (flag->count == 0) *flag = (Flag){sort->lean, at_most(sort->count, FLAG_TRUST)};
    yes = code_flag(coder, flag, yes);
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
    Nibble moved = move_nibble(old, target, shares[old[0] + caution]);
    Nibble counted = old - (old < memory);
    *nibble = (moved & (LANES > 0)) | (counted & (LANES == 0));
}

INLINE unsigned code_symbol(Coder *coder, Nibble chances, unsigned symbol) {
    Nibble starts = (chances & (LANES > 0)) + LANES;
    if (coder->decoding) {
        unsigned beyond = _mm256_movemask_epi8((__m256i)(starts > (int16_t)decoder_point(coder)));
        symbol = _tzcnt_u32(beyond) / 2 - 1;
    }
    uint16_t bounds[17];
    memcpy(bounds, &starts, sizeof starts);
    bounds[16] = CERTAIN;
    code_span(coder, bounds[symbol], bounds[symbol + 1] - bounds[symbol]);
    return symbol;
}

INLINE unsigned code_nibble(Coder *coder, Nibble *nibble, int16_t memory, unsigned symbol) {
    symbol = code_symbol(coder, *nibble, symbol);
    learn_nibble(nibble, symbol, NIBBLE_CAUTION, memory);
    return symbol;
}

// Blends a wide context with a narrow one, which weighs more as it sees more.
INLINE unsigned code_blended(Coder *coder, Nibble *wide, Nibble *narrow, unsigned symbol) {
    int weight = at_most((*narrow)[0] * shares[(*narrow)[0] + BLEND_DOUBT], CERTAIN - 1);
    symbol = code_symbol(coder, move_nibble(*wide, *narrow, weight), symbol);
    learn_nibble(wide, symbol, NIBBLE_CAUTION, NIBBLE_MEMORY);
    learn_nibble(narrow, symbol, 2, NIBBLE_MEMORY);
    return symbol;
}
