// What each symbol is expected to cost, extra bits included.
#pragma once

#include "format.h"

enum { BIT = 8 }; // prices are in eighths of a bit

typedef struct {
    uint8_t of[SYMBOLS];
} Prices;

// From the symbols' frequencies. A symbol that did not occur gets a high price, but may still come in.
Prices prices_from_counts(const Counts *counts);

// From a block's Huffman code.
Prices prices_from_code(const uint8_t bits[SYMBOLS]);

// Before any parse: literals by their frequency in the bytes, and matches at a flat rate.
Prices first_prices(const uint8_t *bytes, size_t length);

// Roughly the bits that a block with these counts takes, less its extra bits.
float estimate_bits(const Counts *counts);
