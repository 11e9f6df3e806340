// For each position and each order, the nearest earlier place that has the same hash of so many bytes.
#pragma once

#include <immintrin.h>

#include "input.h"
#include "level.h"

static const uint8_t orders[] = {ORDERS};

// The padding keeps the rows out of one another's cache sets.
enum { ORDER_COUNT = sizeof orders, CANDIDATE_ROW = CHUNK + 320, SHORT_MATCH = 32 };

// A place is counted from the start of its position's window, so the nearest is the greatest.
typedef struct {
    uint16_t places[ORDER_COUNT][CANDIDATE_ROW];
    uint8_t slots[ORDER_COUNT][CANDIDATE_ROW];
} Candidates;

// Every place lies in the input, except those of its very first position. The bytes there may differ.
const Candidates *find_candidates(Chunk chunk);

static inline unsigned gap_of(unsigned place) {
    return WINDOW - 1 - place;
}

// How many of the 32 bytes at `here` agree with those at the place, up to the first that does not.
static inline size_t short_length(const uint8_t *here, size_t place) {
    __m256i ours = _mm256_loadu_si256((const __m256i *)here);
    __m256i theirs = _mm256_loadu_si256((const __m256i *)(here - WINDOW + place));
    return _tzcnt_u32(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(ours, theirs)));
}

static inline size_t full_length(const uint8_t *here, size_t place) {
    size_t length = 0, more;
    do {
        more = short_length(here + length, place);
        length += more;
    } while (more == SHORT_MATCH && length < MAX_MATCH);
    return smaller(length, MAX_MATCH);
}
