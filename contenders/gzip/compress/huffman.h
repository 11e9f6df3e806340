#pragma once

#include <stdint.h>

// The bits of each symbol in a complete prefix code, none longer than `limit`. A count of 0 gets none,
// unless it is needed to make up two codes.
void build_code(const uint32_t *counts, int symbols, int limit, uint8_t *bits);

// The canonical code words, reversed, as DEFLATE writes them from their top bit.
void assign_words(const uint8_t *bits, int symbols, uint16_t *words);
