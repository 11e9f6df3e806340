// A block's tokens, sorted into their columns for the encoder to study.
#pragma once

#include "../tokens.h"

typedef struct {
    uint32_t key, family;
    uint32_t count;
    uint32_t *places; // of its tokens
    uint32_t word_count;
} Series;

typedef struct {
    Series *items;
    uint32_t count;
    uint32_t *places;
} SeriesList;

// Also sets each token's column. The ends of lines have columns that are empty.
SeriesList sort_into_series(Token *tokens, size_t count);

// Rewrites a column's numbers so that they print the same, but share a form as far as they can.
void unify_forms(Token *tokens, const Series *series);
