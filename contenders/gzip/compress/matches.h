// Checks the candidates, and keeps for each position of a chunk all that a parse may choose from.
#pragma once

#include "candidates.h"

enum { NO_MATCH = 255 };

// slots[n - 1] is the nearest distance slot that has a match of length n, or NO_MATCH.
typedef struct {
    alignas(32) uint8_t slots[SHORT_MATCH];
} ShortMatches;

typedef struct {
    uint16_t place, length;
} Match;

// Long matches that are shorter than the longest, but in nearer slots: the nearest first, up to a length of 0.
typedef Match NearerMatches[NEARER + 1];

typedef struct {
    const uint8_t *bytes;
    size_t length;
    ShortMatches *shorts;
    Match *longest;
    NearerMatches *nearer; // set only where the longest match is not short
} Matches;

// A match may run past the chunk's end, but not past the input's.
const Matches *find_matches(Chunk chunk, const Candidates *candidates);

// A parse knows only its matches' slots. This fills in their gaps. The tokens start at position `at`.
void fill_gaps(Token *tokens, size_t count, size_t at);

// The nearest place that has a long match of this length.
static inline unsigned long_place(const Matches *matches, size_t at, size_t length) {
    for (int i = 0; i < NEARER && matches->nearer[at][i].length; i++)
        if (matches->nearer[at][i].length >= length) return matches->nearer[at][i].place;
    return matches->longest[at].place;
}
