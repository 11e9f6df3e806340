// Chooses the cheapest tokens for a stretch of a chunk, at given prices.
#pragma once

#include "matches.h"
#include "prices.h"

typedef struct {
    size_t count; // of tokens
    size_t end;   // the position after the last token
} Parse;

// Covers the positions from `start` to `end`, and as many more as its last match does. Leaves the gaps unset.
Parse parse(const Matches *matches, size_t start, size_t end, const Prices *prices, Token *tokens);
